#include "kernels/chain.hpp"

#include "kernels/walk.hpp"
#include "tile/mma.hpp"

namespace kiln {
namespace {

/// Two counters keep the 64-bit words after them aligned.
constexpr int header = 2;

int words_of(Type type) { return bytes_of(type) / 4; }

Index counters_per_item(Type type, int count) { return header + Index{2} * count * words_of(type); }

}  // namespace

Index Chain::counters_needed(Index items, Type type, int count) {
  return header + items * counters_per_item(type, count);
}

Chain::Chain(Builder& builder, const Pointer& counters, Value links, Type type, int count)
    : builder_(builder),
      links_(std::move(links)),
      type_(type),
      notice_(builder.array("notice", Space::local, Base::u32, 1)[0]) {
  // Links go to groups in the order that they start, so a group only ever waits for one that is running. The
  // last ticket wraps the counter to zero.
  builder.when(equal(builder.item(), 0), [&] {
    const Value ticket = builder.declare("ticket", Base::u32);
    builder.ptx({.text = "atom.relaxed.gpu.global.inc.u32 %0, [%1], %2;",
                 .written = {ticket},
                 .read = {counters.address(0), convert(builder.groups() - 1, Base::u32)}});
    builder.assign(notice_, ticket);
  });
  builder.barrier();
  std::tie(link_, item_) =
      split_number(builder, convert(notice_, builder.index_base()), links_, "link", "item");
  own_ = builder.advance("own_counters", counters, item_ * counters_per_item(type, count) + header);
  known_ = builder.var("known", zero(Base::u32));
  // Nothing waits for the last link, so that one clears everything.
  flag_ = builder.let("flag", convert(choose(link_ + 1 < links_, link_ + 1, 0), Base::u32));
}

void Chain::poll_progress(const Value& least) const {
  builder_.loop_while(known_ < convert(least, Base::u32), [&] {
    builder_.ptx(
        {.text = "ld.acquire.gpu.global.u32 %0, [%1];", .written = {known_}, .read = {own_.address(0)}});
  });
}

void Chain::await(const Value& earlier) const {
  builder_.when(known_ <= convert(earlier, Base::u32), [&] {
    builder_.barrier();
    builder_.when(equal(builder_.item(), 0), [&] {
      poll_progress(earlier + 1);
      builder_.assign(notice_, known_);
    });
    builder_.barrier(true);
    builder_.assign(known_, notice_);
  });
}

Value Chain::word_address(const Value& index, int word) const {
  return own_.address(index * (2 * words_of(type_)) + (header + 2 * word));
}

Number Chain::receive(const Value& index) const {
  Values letters;
  Value missing = Value::truth(false);
  for (int word = 0; word < words_of(type_); ++word) {
    letters.push_back(builder_.var("letter", zero(Base::u64)));
    missing = missing || unequal(convert(letters.back() >> 32, Base::u32), convert(link_, Base::u32));
  }
  builder_.loop_while(missing, [&] {
    for (int word = 0; word < words_of(type_); ++word) {
      builder_.ptx({.text = "ld.relaxed.gpu.global.b64 %0, [%1];",
                    .written = {letters[word]},
                    .read = {word_address(index, word)}});
    }
  });
  for (Value& letter : letters) letter = convert(letter, Base::u32);
  const Value parts = builder_.let("received", reinterpret(join(letters), arithmetic_base(type_)));
  return is_complex(type_) ? Number{lane(parts, 0), lane(parts, 1)} : Number{parts};
}

void Chain::post(const Value& index, const Number& value) const {
  const Value words = builder_.let(
      "words", reinterpret(value.complex() ? join(Values{value.re, value.im}) : value.re, Base::u32));
  for (int word = 0; word < words.width(); ++word) {
    const Value letter = (convert(flag_, Base::u64) << 32) | convert(lane(words, word), Base::u64);
    builder_.ptx({.text = "st.relaxed.gpu.global.b64 [%0], %1;",
                  .read = {word_address(index, word), choose(equal(flag_, 0), zero(Base::u64), letter)}});
  }
}

void Chain::finish() const {
  meet_warp(builder_);
  builder_.when(equal(builder_.item(), 0), [&] {
    poll_progress(link_);
    builder_.ptx({.text = "st.release.gpu.global.u32 [%0], %1;", .read = {own_.address(0), flag_}});
  });
}

}  // namespace kiln
