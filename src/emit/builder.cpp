#include "emit/builder.hpp"

#include <fmt/ranges.h>

#include <bit>
#include <span>
#include <stdexcept>

#include "model/text.hpp"

namespace kiln {
namespace {

std::string qualifiers(const Pointer& pointer) {
  constexpr std::array spaces{"global ", "local ", "private "};
  return std::string(spaces.at(static_cast<std::size_t>(pointer.space))) + (pointer.writable ? "" : "const ");
}

bool is_name(const Value& value) {
  return value.text().find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
}

std::string constraints(const Values& values, std::string_view prefix) {
  constexpr std::string_view letters = "rhrrllfd";
  std::string text;
  for (const Value& value : values) {
    text += fmt::format("{}\"{}{}\"({})", text.empty() ? "" : ", ", prefix,
                        letters.at(static_cast<std::size_t>(value.base())), value.text());
  }
  return text;
}

}  // namespace

Value Pointer::operator[](const Value& index) const {
  return {fmt::format("{}[{}]", name, index.text()), base};
}

Value Pointer::at(const Value& index) const { return Value(name, Base::u64) + index; }

Value Pointer::at(const Value& index, std::string_view as_type) const {
  return {fmt::format("({}{}*){}", qualifiers(*this), as_type, at(index).operand()), Base::u64};
}

Pointer Pointer::as(Base other) const {
  return other == base ? *this : Pointer{'(' + at(0, type_name(other)).text() + ')', other, space, writable};
}

Value Pointer::address(const Value& index) const {
  const Base bits = space == Space::local ? Base::u32 : Base::u64;
  return {fmt::format("({})(size_t){}", type_name(bits), at(index).operand()), bits};
}

void Builder::start(std::string name, int group_size) {
  kernel_.name = std::move(name);
  kernel_.group_size = group_size;
  // The mask tells the compiler that the number is small and not negative, which makes dividing it cheap.
  // Intel's CPU compiler gets it wrong in a group that is narrower than its vectors.
  const Value item = convert(Value("get_local_id(0)", Base::u64), Base::i32);
  if (group_size > 1)
    let("item_id", group_size < 32 ? item : item & (std::bit_ceil(static_cast<unsigned>(group_size)) - 1));
}

void Builder::plan_registers_for(int groups) {
  if (groups == 0) return;
  require(feature_ptx);
  kernel_.resident_groups = groups;
  // Caches know a kernel by its source.
  define(fmt::format("// Assembled with .minnctapersm {}\n", groups));
}

void Builder::define(std::string_view text) {
  if (preamble_.find(text) == std::string::npos) preamble_ += text;
}

Kernel Builder::finish() {
  // The hint keeps Intel's compiler from vectorising across work-items, which crashes it on the searches.
  const char* hint = targets_cpu() ? " __attribute__((vec_type_hint(float4)))" : "";
  const std::string integers = add_integers();
  kernel_.source =
      fmt::format("{}{}kernel __attribute__((reqd_work_group_size({}, 1, 1))){}\nvoid {}({}) {{\n{}{}}}\n",
                  uses_doubles_ ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n\n" : "", preamble_,
                  kernel_.group_size, hint, kernel_.name, parameters_, local_arrays_ + integers, body_);
  return std::move(kernel_);
}

Value Builder::item() const { return kernel_.group_size == 1 ? Value(0) : Value("item_id", Base::i32); }

Value Builder::group() const { return convert(Value("get_group_id(0)", Base::u64), index_base_); }

Value Builder::groups() const { return convert(Value("get_num_groups(0)", Base::u64), index_base_); }

bool Builder::claim_name(const Binding& binding) {
  if (!parameter_names_.insert(binding.name).second) return false;
  if (unique(binding.name) != binding.name) {
    throw std::logic_error("generator: a variable hides the parameter " + binding.name);
  }
  return true;
}

void Builder::add_parameter(KernelParameter parameter, const std::string& declaration) {
  parameters_ += fmt::format("{}\n    {}", parameters_.empty() ? "" : ",", declaration);
  kernel_.parameters.push_back(std::move(parameter));
}

std::string Builder::add_integers() {
  constexpr std::size_t widest = 16;
  std::string statements;
  for (const auto& [base, bindings] : integers_) {
    for (std::size_t first = 0; first < bindings.size(); first += widest) {
      const auto some = std::span(bindings).subspan(first, std::min(widest, bindings.size() - first));
      const Value vector(unique(type_name(base) + 's'), base, static_cast<int>(std::bit_ceil(some.size())));
      add_parameter({{some.begin(), some.end()}, std::bit_ceil(some.size())},
                    fmt::format("const {} {}", type_name(base, vector.width()), vector.text()));
      int position = 0;
      for (const Binding& binding : some)
        statements += fmt::format("  const {} {} = {};\n", type_name(base), binding.name,
                                  lane(vector, position++).text());
    }
  }
  return statements;
}

Value Builder::parameter(const Binding& binding) {
  if (claim_name(binding)) {
    if (binding.width == 1 && !is_floating(binding.base)) {
      integers_[binding.base].push_back(binding);
    } else {
      add_parameter({{binding}},
                    fmt::format("const {} {}", spell(binding.base, binding.width), binding.name));
    }
  }
  return {binding.name, binding.base, binding.width};
}

Value Builder::integer(std::string name, int slot) {
  return parameter({Binding::Source::integer, slot, index_base_, 1, std::move(name)});
}

Pointer Builder::buffer(const Binding& binding, bool writable) {
  Pointer pointer{binding.name, binding.base, Space::global, writable};
  if (claim_name(binding))
    add_parameter({{binding}}, qualifiers(pointer) + spell(binding.base) + (writable ? "* " : "* restrict ") +
                                   binding.name);
  return pointer;
}

Value Builder::image(std::string name, int slot, bool writable) {
  const Binding binding{Binding::Source::buffer, slot, Base::u32, 4, name};
  kernel_.uses_images = true;
  if (claim_name(binding))
    add_parameter({{binding}}, (writable ? "write_only image2d_t " : "read_only image2d_t ") + name);
  return {std::move(name), Base::u64};
}

Value Builder::let(std::string_view name, const Value& value) {
  if (value.constant() || (is_name(value) && !variables_.contains(value.text()))) return value;
  Value named(unique(name), value.base(), value.width());
  line(fmt::format("const {} {} = {};", spell(value.base(), value.width()), named.text(), value.text()));
  return named;
}

Value Builder::var(std::string_view name, const Value& initial) {
  Value named(*variables_.insert(unique(name)).first, initial.base(), initial.width());
  line(fmt::format("{} {} = {};", spell(initial.base(), initial.width()), named.text(), initial.text()));
  return named;
}

Value Builder::index_var(std::string_view name, const Value& initial) {
  return var(name, convert(initial, index_base_));
}

Value Builder::declare(std::string_view name, Base base, int width) {
  Value named(*variables_.insert(unique(name)).first, base, width);
  line(fmt::format("{} {};", spell(base, width), named.text()));
  return named;
}

Pointer Builder::array(std::string_view name, Space space, Base base, Index count, int alignment) {
  Pointer pointer{unique(name), base, space};
  const std::string declaration =
      fmt::format("{}{} {}[{}] __attribute__((aligned({})));", qualifiers(pointer), spell(base), pointer.name,
                  count, alignment);
  if (space == Space::local) {
    // OpenCL allows local arrays only at the kernel's outermost scope.
    local_arrays_ += "  " + declaration + '\n';
    kernel_.local_bytes = round_up(kernel_.local_bytes, alignment) + count * bytes_of(base);
  } else {
    line(declaration);
  }
  return pointer;
}

Pointer Builder::point(std::string_view name, Pointer like, const Value& place) {
  like.name = unique(name);
  line(fmt::format("{}{}* const {} = {};", qualifiers(like), spell(like.base), like.name, place.text()));
  return like;
}

Pointer Builder::advance(std::string_view name, const Pointer& pointer, const Value& offset) {
  return offset.is(0) ? pointer : point(name, pointer, pointer.at(offset));
}

Pointer Builder::either(std::string_view name, const Value& condition, const Pointer& a, const Pointer& b) {
  return point(name, a, choose(condition, a.at(0), b.at(0)));
}

void Builder::assign(const Value& target, const Value& value) {
  line(fmt::format("{} = {};", target.text(), splat(value, target.width()).text()));
}

void Builder::add_to(const Value& target, const Value& value) {
  line(fmt::format("{} += {};", target.text(), value.text()));
}

void Builder::prefetch(const Value& pointer) {
  // OpenCL's own prefetch does nothing on PoCL.
  define(
      "#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))\n"
      "#define fetch_early(pointer) __builtin_prefetch(pointer)\n"
      "#else\n#define fetch_early(pointer)\n#endif\n\n");
  run(call("fetch_early", {pointer}));
}

Value Builder::shuffle(std::string_view name, const Value& a, const Value& b,
                       const std::function<int(int)>& source) {
  std::vector<int> picks(static_cast<std::size_t>(a.width()));
  for (int index = 0; index < a.width(); ++index) picks[index] = source(index);
  const std::string macro = fmt::format("{}_{}", name, type_name(a.base(), a.width()));
  // From swizzles, Clang takes long to arrive at several instructions where one would do.
  define(
      fmt::format("#ifdef __clang__\n#define {0}(a, b) __builtin_shufflevector(a, b, {1})\n"
                  "#else\n#define {0}(a, b) shuffle2(a, b, (u{2})({1}))\n#endif\n\n",
                  macro, fmt::join(picks, ", "), type_name(same_size_integer(a.base()), a.width())));
  return let(name, call(macro, {a, b}));
}

void Builder::comment(std::string_view text) { line(fmt::format("// {}", text)); }

void Builder::barrier(bool global) {
  if (kernel_.group_size == 1) return;
  const std::size_t start = body_.size();
  line(global ? "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);" : "barrier(CLK_LOCAL_MEM_FENCE);");
  last_barrier_ = {start, body_.size(), global};
}

void Builder::return_if(const Value& condition) {
  if (!condition.is(0)) line(fmt::format("if ({}) return;", condition.text()));
}

void Builder::break_if(const Value& condition) {
  if (!condition.is(0)) line(fmt::format("if ({}) break;", condition.text()));
}

void Builder::when(const Value& condition, const Body& then, const Body& otherwise) {
  if (condition.constant()) {
    const Body& chosen = condition.is(0) ? otherwise : then;
    if (chosen) chosen();
    return;
  }
  block(fmt::format("if ({})", condition.text()), then);
  if (otherwise) block("} else", otherwise);
  line("}");
}

void Builder::loop(std::string_view name, const Value& from, const Value& to, const Value& step,
                   const LoopBody& body, int unroll) {
  if ((from >= to).is(1)) return;
  if ((from + step >= to).is(1)) return body(from);
  const Value counter(unique(name), std::max({from.base(), to.base(), step.base()}));
  bool moved_barrier = false;
  if (unroll == unrolled) line("#pragma unroll");
  if (unroll > 0) line(fmt::format("#pragma unroll {}", unroll));
  block(fmt::format("for ({0} {1} = {2}; {3}; {1} += {4})", spell(counter.base()), counter.text(),
                    from.text(), (counter < to).text(), step.text()),
        [&] {
          const std::size_t top = body_.size();
          body(counter);
          // PoCL 3.1 miscompiles some loops that end with a barrier, so it moves to the top and after the
          // loop.
          if (last_barrier_.end != body_.size() || last_barrier_.start < top) return;
          const auto at = [&](std::size_t offset) {
            return body_.begin() + static_cast<std::ptrdiff_t>(offset);
          };
          std::rotate(at(top), at(last_barrier_.start), body_.end());
          moved_barrier = true;
        });
  line("}");
  if (moved_barrier) barrier(last_barrier_.global);
}

void Builder::loop_while(const Value& condition, const Body& body) {
  block(fmt::format("while ({})", condition.text()), body);
  line("}");
}

void Builder::ptx(const Ptx& statement) {
  require(feature_ptx);
  std::string outputs = constraints(statement.written, "=");
  if (!statement.written.empty() && !statement.updated.empty()) outputs += ", ";
  outputs += constraints(statement.updated, "+");
  std::string text;
  for (const std::string_view instruction : split(statement.text, "\n")) {
    text +=
        fmt::format("{}\"{}\\n\"", text.empty() ? "" : '\n' + std::string(2 * depth_ + 4, ' '), instruction);
  }
  line(fmt::format("asm volatile({} : {} : {}{});", text, outputs, constraints(statement.read, ""),
                   statement.touches_memory ? " : \"memory\"" : ""));
}

void Builder::line(std::string_view text) {
  body_.append(2 * static_cast<std::size_t>(depth_), ' ').append(text).push_back('\n');
}

void Builder::block(const std::string& head, const Body& body) {
  line(head + " {");
  ++depth_;
  body();
  --depth_;
}

std::string Builder::unique(std::string_view name) {
  std::string candidate(name);
  int& uses = name_counts_[candidate];
  while (uses++ > 0) {
    candidate = fmt::format("{}_{}", name, uses);
    if (name_counts_.emplace(candidate, 1).second) break;
  }
  return candidate;
}

std::string Builder::spell(Base base, int width) {
  uses_doubles_ |= base == Base::f64;
  return type_name(base, width);
}

std::string ptx_operands(std::size_t first, std::size_t count) {
  std::string text;
  for (std::size_t index = first; index < first + count; ++index) {
    text += fmt::format("{}%{}", text.empty() ? "{" : ",", index);
  }
  return text + '}';
}

}  // namespace kiln
