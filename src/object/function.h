/* Things that can be called or bound: functions, cells, methods and the descriptors. */
#pragma once

#include "object/type.h"

typedef struct Cell {
    Object object;
    Field contents; /* EMPTY while unbound */
} Cell;

struct Function {
    Object object;
    REF(struct Routine) routine; /* the lowered code: NULL until the first call, and after __code__ is assigned */
    REF(Code) code;
    REF(Dict) globals;
    Field builtins;
    REF(Tuple) closure;         /* NULL, or one cell for each free variable */
    REF(Tuple) defaults;        /* or NULL */
    REF(Dict) keyword_defaults; /* or NULL */
    Field module;
    Field name, qualified_name, doc; /* EMPTY means as the code says */
    Field annotations;               /* EMPTY, a dict, a tuple of names and values in turn, or an annotate function */
    Field type_parameters;
};

/* With the word for its attributes. */
#define FUNCTION_SIZE (sizeof(Function) + sizeof(Value))

typedef struct BoundMethod {
    Object object;
    Field function, self;
} BoundMethod;

/* builtin_function_or_method (KIND_NATIVE), which has its self, and method_descriptor (KIND_NATIVE_METHOD), which takes
 * an instance of `owner` as its first argument. */
typedef struct Native {
    Object object;
    Field self;
    REF(Type) owner; /* or NULL */
    Field module;
    REF(Signature) signature; /* NULL until the first call */
    const Method *method;

    /* Bit n: n positional arguments need no binding, and can be passed to the C function as they are, followed by
     * `defaults`. Zero until the first call. */
    uint32_t direct_counts;
    uint32_t parameter_count;
    REF(const Arg) defaults; /* one for each parameter */
} Native;

typedef struct Property {
    Object object;
    Field getter, setter, deleter; /* or EMPTY */
    Field doc, name;
    bool doc_from_getter;
} Property;

/* staticmethod and classmethod. */
typedef struct MethodWrapper {
    Object object;
    Field callable;
} MethodWrapper;

/* member_descriptor: a Member row, or one of a class's __slots__. */
typedef struct MemberDescriptor {
    Object object;
    REF(Type) owner;
    REF(Str) name;
    Member member;
} MemberDescriptor;

DEFINE_KIND(cell, Cell, KIND_CELL)
DEFINE_KIND(function, Function, KIND_FUNCTION)
DEFINE_KIND(bound_method, BoundMethod, KIND_BOUND_METHOD)
DEFINE_KIND(property, Property, KIND_PROPERTY)

extern const TypeSpec static_method_spec, class_method_spec, member_descriptor_spec;

Cell *cell_new(Vm *vm, Value contents);

/* Takes __builtins__ and __name__ from the globals. */
Function *function_new(Vm *vm, Code *code, Dict *globals);
Str *function_name(const Function *function);
Str *function_qualified_name(const Function *function);

Value bound_method_new(Vm *vm, Value function, Value self);
Value native_new(Vm *vm, const Method *method, Value self);

/* Binds the arguments and calls. For a method descriptor, the caller has checked the type of self. */
Value native_call(Vm *vm, Native *native, Value self, const Args *args);
