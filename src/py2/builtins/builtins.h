/* The modules that every 2.7 VM starts with. */
#pragma once

#include "object/module.h"
#include "object/object.h"

extern const ModuleSpec python2_builtin_module, python2_sys_module, python2_exceptions_module, python2_codecs_module,
    python2_imp_module, python2_krait_module;

extern const Method python2_object_functions[], python2_sequence_functions[];
