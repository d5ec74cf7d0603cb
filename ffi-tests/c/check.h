// The test harness for C and C++. Each TEST registers itself, and a failed CHECK aborts.
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif
void register_test(void (*test)());
#ifdef __cplusplus
}
#endif

#define TEST(name)                                                            \
  static void name();                                                         \
  [[gnu::constructor]] static void register_##name() { register_test(name); } \
  static void name()

#define CHECK(...)                                                              \
  do {                                                                          \
    if (!(__VA_ARGS__)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #__VA_ARGS__); \
      abort();                                                                  \
    }                                                                           \
  } while (false)

#endif
