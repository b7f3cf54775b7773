/* Host conversions between float and the bits of an IEEE half, for programs written for CLBlast. */
#ifndef CLBLAST_HALF_H_
#define CLBLAST_HALF_H_

typedef unsigned short half;

typedef union ConversionBits_ {
  unsigned int i32;
  float f32;
} ConversionBits;

/* Rounds toward zero, except that magnitudes from 65536 up become infinite. */
static __inline half FloatToHalf(const float value) {
  ConversionBits bits;
  unsigned int magnitude;
  unsigned int result;
  bits.f32 = value;
  magnitude = bits.i32 & 0x7FFFFFFFU;
  if (magnitude > 0x7F800000U) { /* NaN */
    result = 0x7E00U | (magnitude >> 13 & 0x3FFU);
  } else if (magnitude >= 0x47800000U) {
    result = 0x7C00U;
  } else if (magnitude >= 0x38800000U) { /* Normal: the exponent's bias goes from 127 to 15. */
    result = (magnitude - 0x38000000U) >> 13;
  } else { /* Subnormal: a count of 2^-24. */
    result = (unsigned int)((value < 0 ? -value : value) * 16777216.0F);
  }
  return (half)((bits.i32 >> 16 & 0x8000U) | result);
}

/* Exact. */
static __inline float HalfToFloat(const half value) {
  ConversionBits bits;
  const unsigned int magnitude = value & 0x7FFFU;
  if (magnitude < 0x400U) {
    bits.f32 = (float)magnitude / 16777216.0F;
  } else {
    bits.i32 = (magnitude << 13) + (magnitude < 0x7C00U ? 0x38000000U : 0x70000000U);
  }
  bits.i32 |= (value & 0x8000U) << 16;
  return bits.f32;
}

#endif
