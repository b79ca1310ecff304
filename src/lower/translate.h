/* The translation of steps to instructions, by topic. Each function translates emitter->step, and may take the steps
 * after it that one instruction can stand for. */
#pragma once

#include "lower/emitter.h"

void translate_step(Emitter *emitter);

/* Before each step, unless the lowering is plain. */
void mark_step(Emitter *emitter);

/* Control flow */
void translate_jump(Emitter *emitter);
void translate_conditional_jump(Emitter *emitter);
void translate_truth(Emitter *emitter);
void translate_comparison(Emitter *emitter);
void translate_for(Emitter *emitter);
void translate_send(Emitter *emitter);
void translate_yield(Emitter *emitter);

/* Calls and functions */
void translate_callee_order(Emitter *emitter);
void translate_call(Emitter *emitter);
void translate_unpacked_call(Emitter *emitter);
void translate_make_function(Emitter *emitter);

/* Takes `count` cells and the steps that make a closure of them, if that is what follows. */
bool translate_closure(Emitter *emitter, int count);

/* Takes the steps that copy the kwargs of f(*args, **kwargs), if that is what follows: the call needs no copy. */
bool translate_forwarded_keywords(Emitter *emitter);

void translate_helper(Emitter *emitter, Helper helper);

/* Loads the top `count` slots and pops them. The registers are in scratch memory, deepest first, with `spare` after. */
Register *pop_registers(Emitter *emitter, int count, int spare);

Str *step_name(const Emitter *emitter, int shift);

/* Where the frame starts or resumes running: lets it catch, if it has handlers. */
void emit_arm(Emitter *emitter, bool resuming);
