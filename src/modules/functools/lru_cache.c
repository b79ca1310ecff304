/* The wrapper that functools.lru_cache puts around a function.
 *
 * Entries are chained in hash buckets, and linked from the oldest to the newest use. They are compared with a call's
 * arguments where those lie, so a hit allocates nothing. An argument's __eq__, like the function, can call the cache
 * again, so a search starts over if `changes` has moved. */
#include "base/hash.h"
#include "modules/functools/functools.h"

typedef struct Entry {
    Object object;
    REF(struct Entry) chained; /* the next in its bucket */
    REF(struct Entry) older;
    REF(struct Entry) newer;
    Field result;
    REF(Tuple) keywords;
    uint64_t hash;
    size_t count; /* of values, those of the keywords included */
    Field values[];
} Entry;

typedef struct Cache {
    Object object;
    Field function, info_type;
    REF(Tuple) buckets; /* a power of two of them, or NULL */
    REF(Entry) oldest;
    REF(Entry) newest;
    size_t len, limit; /* SIZE_MAX for no limit */
    size_t hits, misses, changes;
    bool typed;
} Cache;

static void entry_trace(Tracer *tracer, Object *object)
{
    trace_values(tracer, ((Entry *)object)->values, ((Entry *)object)->count);
}

static const TypeSpec entry_spec = {
    .name = "functools._lru_list_elem",
    .size = sizeof(Entry),
    .flags = TYPE_INTERNAL | TYPE_VARIABLE_SIZE,
    .traced = TRACED(Entry, chained, keywords),
    .trace = entry_trace,
};

/* ---- Keys ---- */

static uint64_t hash_arguments(Vm *vm, const Args *args)
{
    uint64_t hash = args->count;

    for (size_t i = 0, count = args->count + args_keyword_count(args); i < count; i++)
        hash = hash_spread(hash ^ (uint64_t)value_hash(vm, args->values[i]));
    return hash;
}

static bool is_int_or_str(Value value)
{
    return is_exact_int(value) || is_exact_str(value);
}

static bool entry_matches(Vm *vm, const Cache *cache, const Entry *entry, const Args *args)
{
    size_t keywords = args_keyword_count(args);

    if (entry->count != args->count + keywords || (entry->keywords ? entry->keywords->len : 0) != keywords)
        return false;
    /* As in the Python version, f(1) and f(1.0) are apart even when untyped, though f(1, 1) and f(1.0, 1) are not. */
    if (args->count == 1 && !keywords && is_int_or_str(entry->values[0]) != is_int_or_str(args->values[0]))
        return false;
    for (size_t i = 0; i < keywords; i++) {
        if (!str_equal(as_str(entry->keywords->items[i]), as_str(args->keywords->items[i])))
            return false;
    }
    for (size_t i = 0; i < entry->count; i++) {
        if (!values_equal(vm, entry->values[i], args->values[i]) ||
            (cache->typed && type_of(vm, entry->values[i]) != type_of(vm, args->values[i])))
            return false;
    }
    return true;
}

/* ---- The table ---- */

static Field *bucket_of(const Tuple *buckets, uint64_t hash)
{
    return &buckets->items[hash & (buckets->len - 1)];
}

static Entry *first_candidate(const Cache *cache, uint64_t hash)
{
    return cache->buckets ? (Entry *)*bucket_of(cache->buckets, hash) : NULL;
}

static Entry *cache_find(Vm *vm, const Cache *cache, const Args *args, uint64_t hash)
{
    for (Entry *entry = first_candidate(cache, hash); entry;) {
        size_t changes = cache->changes;
        bool matches = entry->hash == hash && entry_matches(vm, cache, entry, args);

        if (matches && changes == cache->changes)
            return entry;
        entry = changes == cache->changes ? entry->chained : first_candidate(cache, hash);
    }
    return NULL;
}

static void chain(Vm *vm, Tuple *buckets, Entry *entry)
{
    Field *bucket = bucket_of(buckets, entry->hash);

    gc_set(vm, entry, chained, (Entry *)*bucket);
    gc_store(vm, buckets, bucket, to_value(entry));
}

static void unchain(Vm *vm, Tuple *buckets, const Entry *entry)
{
    Field *bucket = bucket_of(buckets, entry->hash);
    Entry *previous = (Entry *)*bucket;

    if (previous == entry) {
        gc_store(vm, buckets, bucket, to_value(entry->chained));
        return;
    }
    while (previous->chained != entry)
        previous = previous->chained;
    gc_set(vm, previous, chained, entry->chained);
}

static void link_as_newest(Vm *vm, Cache *cache, Entry *entry)
{
    gc_set(vm, entry, older, cache->newest);
    gc_set(vm, entry, newer, NULL);
    if (cache->newest)
        gc_set(vm, cache->newest, newer, entry);
    else
        gc_set(vm, cache, oldest, entry);
    gc_set(vm, cache, newest, entry);
}

static void unlink_entry(Vm *vm, Cache *cache, const Entry *entry)
{
    if (entry->older)
        gc_set(vm, entry->older, newer, entry->newer);
    else
        gc_set(vm, cache, oldest, entry->newer);
    if (entry->newer)
        gc_set(vm, entry->newer, older, entry->older);
    else
        gc_set(vm, cache, newest, entry->older);
}

static void cache_grow(Vm *vm, Cache *cache)
{
    Tuple *buckets = tuple_new(vm, cache->buckets ? cache->buckets->len * 2 : 8);

    for (Entry *entry = cache->oldest; entry; entry = entry->newer)
        chain(vm, buckets, entry);
    gc_set(vm, cache, buckets, buckets);
}

static void cache_evict(Vm *vm, Cache *cache)
{
    Entry *entry = cache->oldest;

    unchain(vm, cache->buckets, entry);
    unlink_entry(vm, cache, entry);
    /* If it is old, it would keep every later entry alive until a full collection. */
    gc_set(vm, entry, newer, NULL);
    gc_set(vm, entry, chained, NULL);
    cache->len--;
}

static void cache_add(Vm *vm, Cache *cache, Entry *entry)
{
    cache->changes++;
    if (cache->len == cache->limit)
        cache_evict(vm, cache);
    else if (!cache->buckets || cache->len == cache->buckets->len)
        cache_grow(vm, cache);
    chain(vm, cache->buckets, entry);
    link_as_newest(vm, cache, entry);
    cache->len++;
}

/* ---- The wrapper ---- */

static NOINLINE Value call_and_remember(Vm *vm, Cache *cache, const Args *args, uint64_t hash)
{
    size_t count = args->count + args_keyword_count(args), changes = cache->changes;
    Entry *entry = object_new_sized(vm, type_from_spec(vm, &entry_spec), sizeof(Entry) + count * sizeof(Value));

    gc_init(entry->keywords, args->keywords);
    entry->hash = hash;
    entry->count = count;
    for (size_t i = 0; i < count; i++)
        gc_init(entry->values[i], args->values[i]);

    const Args kept = {entry->values, args->count, args->keywords};
    gc_set(vm, entry, result, call(vm, cache->function, &kept));
    if (changes == cache->changes || !cache_find(vm, cache, &kept, hash))
        cache_add(vm, cache, entry);
    return entry->result;
}

static Value cache_call(Vm *vm, Value self, const Args *args)
{
    Cache *cache = (Cache *)self;

    if (!cache->limit) {
        cache->misses++;
        return call(vm, cache->function, args);
    }

    uint64_t hash = hash_arguments(vm, args);
    Entry *entry = cache_find(vm, cache, args, hash);
    if (!entry) {
        cache->misses++;
        return call_and_remember(vm, cache, args, hash);
    }
    cache->hits++;
    if (entry != cache->newest && cache->limit != SIZE_MAX) {
        unlink_entry(vm, cache, entry);
        link_as_newest(vm, cache, entry);
    }
    return entry->result;
}

static Value cache_create(Vm *vm, Value class, const Arg *arg)
{
    Value limit = arg[1].value;

    if (!is_callable(vm, arg[0].value))
        raise_error(vm, EXC_TypeError, "the first argument must be callable");
    if (limit != NONE && !has_index(vm, limit))
        raise_error(vm, EXC_TypeError, "maxsize should be integer or None");

    ptrdiff_t most = limit == NONE ? 0 : to_ptrdiff(vm, limit);
    Cache *cache = object_new(vm, as_type(class));
    gc_init(cache->function, arg[0].value);
    gc_init(cache->info_type, arg[3].value);
    cache->limit = limit == NONE ? SIZE_MAX : (size_t)MAX(most, 0);
    cache->typed = arg[2].flag;
    return to_value(cache);
}

static Value cache_get(Vm *vm, Value self, Value instance, Value owner)
{
    return instance && instance != NONE ? bound_method_new(vm, self, instance) : self;
}

static Value cache_info(Vm *vm, Value self, const Arg *arg)
{
    const Cache *cache = (Cache *)self;
    return CALL(vm, cache->info_type, int_from_uint64(vm, cache->hits), int_from_uint64(vm, cache->misses),
                cache->limit == SIZE_MAX ? NONE : int_from_uint64(vm, cache->limit), int_from_uint64(vm, cache->len));
}

static Value cache_clear(Vm *vm, Value self, const Arg *arg)
{
    Cache *cache = (Cache *)self;

    while (gc_holds_mortals(cache) && cache->oldest) /* Else the entries would hold one another, in cycles. */
        cache_evict(vm, cache);
    gc_set(vm, cache, buckets, NULL);
    gc_set(vm, cache, oldest, NULL);
    gc_set(vm, cache, newest, NULL);
    cache->len = cache->hits = cache->misses = 0;
    cache->changes++;
    return NONE;
}

static Value cache_reduce(Vm *vm, Value self, const Arg *arg)
{
    return get_attr(vm, self, NAME("__qualname__"));
}

static Value cache_copy(Vm *vm, Value self, const Arg *arg)
{
    return self;
}

static const Method cache_methods[] = {
    {"cache_info()", cache_info, "Give the hits, the misses, the limit and the present size."},
    {"cache_clear()", cache_clear, "Forget all results, and start counting again."},
    {"__reduce__()", cache_reduce, "Give its name, for pickle."},
    {"__copy__()", cache_copy, "Give the wrapper itself, as for a function."},
    {"__deepcopy__(memo, /)", cache_copy, "Give the wrapper itself, as for a function."},
    {0},
};

const TypeSpec lru_cache_spec = {
    .name = "functools._lru_cache_wrapper",
    .size = sizeof(Cache),
    .flags = TYPE_HAS_DICT | TYPE_WEAKLY_REFERABLE | TYPE_BINDS_AS_METHOD,
    .traced = TRACED(Cache, function, newest),
    .create = {"lru_cache(user_function, maxsize, typed: bool, cache_info_type)", cache_create,
               "A function that remembers the results of its maxsize latest different calls."},
    .slots = {.call = cache_call, .descriptor_get = cache_get},
    .methods = cache_methods,
};
