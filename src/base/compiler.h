/* The C dialect: standard headers that every file uses, and names for GNU extensions. */
#pragma once

#include <assert.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* gcc defines these itself. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1
#endif
#if __has_feature(thread_sanitizer)
#define __SANITIZE_THREAD__ 1
#endif
#endif

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define NORETURN __attribute__((noreturn, cold))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((noinline, cold))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define FALLTHROUGH __attribute__((fallthrough))
#define UNREACHABLE() (assert(!"unreachable"), __builtin_unreachable())

/* For large tables. The kernel maps a page with its neighbours, so they stay away from what every start reads. */
#define SELDOM_READ __attribute__((section("seldom_read")))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* These evaluate an argument twice. */
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
