// Writes one kernel's statements as it goes. Parameters are declared on first use.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "emit/kernel.hpp"

namespace kiln {

enum class Space : std::uint8_t { global, local, registers };

/// A named array or pointer of scalars. Indices count scalars.
struct Pointer {
  std::string name;
  Base base = Base::f32;
  Space space = Space::global;
  bool writable = true;

  [[nodiscard]] Value operator[](const Value& index) const;
  /// The pointer expression for element `index`.
  [[nodiscard]] Value at(const Value& index) const;
  /// That expression as a pointer to another type, such as "half" or "float4".
  [[nodiscard]] Value at(const Value& index, std::string_view as_type) const;
  /// The same memory as other scalars.
  [[nodiscard]] Pointer as(Base other) const;
  /// Element `index` as an address for inline PTX: 32 bits in local memory and 64 in global.
  [[nodiscard]] Value address(const Value& index) const;
};

class Builder {
 public:
  using Body = std::function<void()>;
  using LoopBody = std::function<void(const Value&)>;
  /// Hints for `loop`; a number above 1 is an unroll factor.
  static constexpr int compiler_decides = 0;
  static constexpr int rolled = 1;
  static constexpr int unrolled = -1;

  /// Sizes, strides and indices are 64-bit if `wide_indices`, else 32-bit.
  explicit Builder(bool wide_indices) : index_base_(wide_indices ? Base::i64 : Base::i32) {}

  /// Names the kernel and fixes its group size. Call it first.
  void start(std::string name, int group_size);
  /// What a kernel for a CPU's vector unit asks of the lanes of its runs. With `any_order`, all runs of one
  /// type and length still agree, so that it may work lane by lane.
  enum class Lanes : std::uint8_t { in_order, any_order };
  /// Chooses the loads and stores that suit a CPU. The kernel stays portable.
  void target_cpu(Lanes lanes) { cpu_lanes_ = lanes; }
  [[nodiscard]] bool targets_cpu() const { return cpu_lanes_.has_value(); }
  [[nodiscard]] bool may_reorder_lanes() const { return cpu_lanes_ == Lanes::any_order; }
  void require(Features features) { kernel_.needs |= features; }
  [[nodiscard]] bool needs_any(Features features) const { return (kernel_.needs & features) != 0; }
  /// NVIDIA's assembler saves registers by waiting for each load before it issues the next few. This gives it
  /// all that `groups` groups on one multiprocessor can have. Zero changes nothing; more needs feature_ptx.
  void plan_registers_for(int groups);

  /// Adds a function or other definition above the kernel, unless it is there.
  void define(std::string_view text);
  [[nodiscard]] Kernel finish();

  [[nodiscard]] Base index_base() const { return index_base_; }
  [[nodiscard]] int group_size() const { return kernel_.group_size; }
  [[nodiscard]] Value item() const;   // The work-item's number in its group.
  [[nodiscard]] Value group() const;  // The group's number.
  [[nodiscard]] Value groups() const;

  Value parameter(const Binding& binding);
  /// The step's integer `slot`, as an index.
  Value integer(std::string name, int slot);
  Pointer buffer(const Binding& binding, bool writable);
  Value image(std::string name, int slot, bool writable);

  /// Evaluates `value` here, once. Names are made unique; constants and names of constants come back
  /// unchanged.
  Value let(std::string_view name, const Value& value);
  /// A variable, of the type of `initial`.
  Value var(std::string_view name, const Value& initial);
  /// A variable of the index type.
  Value index_var(std::string_view name, const Value& initial);
  /// An uninitialised variable.
  Value declare(std::string_view name, Base base, int width = 1);
  /// An uninitialised array in local or private memory.
  Pointer array(std::string_view name, Space space, Base base, Index count, int alignment = 16);
  Pointer advance(std::string_view name, const Pointer& pointer, const Value& offset);
  /// `condition ? a : b`.
  Pointer either(std::string_view name, const Value& condition, const Pointer& a, const Pointer& b);

  void assign(const Value& target, const Value& value);
  void add_to(const Value& target, const Value& value);
  /// Evaluates an expression for its effect.
  void run(const Value& expression) { line(expression.text() + ';'); }
  /// Asks a CPU for the cache line at a pointer expression, which need not be valid.
  void prefetch(const Value& pointer);
  /// Lane i of the result is lane `source(i)` of `a` and `b` side by side. A name stands for one such rule.
  Value shuffle(std::string_view name, const Value& a, const Value& b, const std::function<int(int)>& source);
  void comment(std::string_view text);
  /// Orders local memory, and global memory too if asked.
  void barrier(bool global = false);
  void return_if(const Value& condition);
  void break_if(const Value& condition);
  /// A constant condition emits only the side that it selects.
  void when(const Value& condition, const Body& then, const Body& otherwise = {});
  /// for (name = from; name < to; name += step). A loop that is known to run once emits only its body.
  void loop(std::string_view name, const Value& from, const Value& to, const Value& step,
            const LoopBody& body, int unroll = compiler_decides);
  void loop_while(const Value& condition, const Body& body);

  /// Inline PTX. Operands are numbered %0... in the order `written`, `updated`, `read`. Statements that
  /// touch memory keep their place among other memory accesses.
  struct Ptx {
    std::string text;
    Values written{};
    Values updated{};
    Values read{};
    bool touches_memory = true;
  };
  void ptx(const Ptx& statement);

 private:
  void line(std::string_view text);
  void block(const std::string& head, const Body& body);
  Pointer point(std::string_view name, Pointer like, const Value& place);
  std::string unique(std::string_view name);
  /// False if the parameter is there already.
  bool claim_name(const Binding& binding);
  void add_parameter(KernelParameter parameter, const std::string& declaration);
  /// Returns the statements that name the lanes.
  std::string add_integers();
  std::string spell(Base base, int width = 1);

  Base index_base_;
  Kernel kernel_;
  std::optional<Lanes> cpu_lanes_;
  std::map<std::string, int, std::less<>> name_counts_;
  std::set<std::string> variables_;
  std::string preamble_;
  std::string parameters_;
  std::set<std::string> parameter_names_;
  std::map<Base, std::vector<Binding>> integers_;
  std::string local_arrays_;
  std::string body_;
  struct {
    std::size_t start = 0;  // In the body.
    std::size_t end = 0;
    bool global = false;
  } last_barrier_;
  int depth_ = 1;
  bool uses_doubles_ = false;
};

/// "{%first, %first+1, ...}" for inline PTX.
std::string ptx_operands(std::size_t first, std::size_t count);

}  // namespace kiln
