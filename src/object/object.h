/* What nearly every file that handles Python values needs. */
#pragma once

#include "object/dict.h"
#include "object/exception.h"
#include "object/list.h"
#include "object/number.h"
#include "object/operations.h"
#include "object/services.h"
#include "object/str.h"
#include "object/tuple.h"
