/* The places from which this process has loaded machine code, or may yet. Whoever can write there can run anything. */
#pragma once

#include <stdbool.h>

/* In a folder that the dynamic loader searches, only the files that are named as libraries count. Returning false ends
 * the visit. */
typedef bool CodePlaceVisitor(const char *path, bool is_searched, void *data);

/* A path may be relative, and need not exist. False, with errno, if the visit was not whole. */
bool os_each_code_place(CodePlaceVisitor *visit, void *data);

bool os_is_library_name(const char *name);
