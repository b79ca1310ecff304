/* Between code point indexes and byte offsets in a str that is not ASCII.
 *
 * Positions near either end are found by walking. The first position elsewhere builds an index, which records the
 * offset of every fourth code point in 3 bytes for each 8 code points. The strs of one append buffer
 * are prefixes of one text, so they pass one index along and extend it. */
#include "base/utf8.h"
#include "object/str/storage.h"

enum { WALK_LIMIT = 32, STEP = 4, BLOCK_LENGTH = 64 };

typedef struct IndexBlock {
    size_t offset;
    uint8_t steps[BLOCK_LENGTH / STEP]; /* from `offset` */
} IndexBlock;

typedef struct StrIndex {
    size_t last_index, last_offset; /* the answer that str_index_of gave last */
    size_t length, capacity;        /* the code points that it covers, and has room for */
    IndexBlock blocks[];
} StrIndex;

ALWAYS_INLINE size_t walk_forward(const char *text, size_t offset, size_t count)
{
    for (; count; count--)
        offset += utf8_lead_width(text[offset]);
    return offset;
}

static StrIndex *index_new(Vm *vm, IndexedStr *indexed)
{
    size_t capacity = indexed->str.length * (indexed->str.flags & STR_GROWABLE ? 2 : 1);
    StrIndex *index = heap_payload(vm, sizeof *index + (capacity / BLOCK_LENGTH + 1) * sizeof(IndexBlock));

    index->capacity = capacity;
    gc_set(vm, indexed, index, index);
    return index;
}

static NOINLINE StrIndex *extend_index(Vm *vm, IndexedStr *indexed)
{
    const Str *str = &indexed->str;
    StrIndex *index =
        indexed->index && indexed->index->capacity >= str->length ? indexed->index : index_new(vm, indexed);
    size_t offset = index->blocks[index->length / BLOCK_LENGTH].offset;

    for (size_t at = index->length - index->length % BLOCK_LENGTH; at <= str->length; at += STEP) {
        IndexBlock *block = &index->blocks[at / BLOCK_LENGTH];
        if (at % BLOCK_LENGTH == 0)
            block->offset = offset;
        block->steps[at % BLOCK_LENGTH / STEP] = (uint8_t)(offset - block->offset);
        offset = walk_forward(str->data, offset, MIN(STEP, str->length - at));
    }
    index->length = str->length;
    return index;
}

static StrIndex *index_of(Vm *vm, Str *str)
{
    IndexedStr *indexed = (IndexedStr *)str;
    return indexed->index && indexed->index->length >= str->length ? indexed->index : extend_index(vm, indexed);
}

size_t str_offset_of(Vm *vm, Str *str, size_t index)
{
    if (str_is_ascii(str))
        return index;
    if (!((IndexedStr *)str)->index) {
        if (index <= WALK_LIMIT && index * 2 <= str->length)
            return walk_forward(str->data, 0, index);
        if (str->length - index <= WALK_LIMIT) {
            const char *at = str->data + str->size;
            for (size_t count = str->length - index; count; count--)
                at = utf8_back(at);
            return (size_t)(at - str->data);
        }
    }
    const IndexBlock *block = &index_of(vm, str)->blocks[index / BLOCK_LENGTH];
    return walk_forward(str->data, block->offset + block->steps[index % BLOCK_LENGTH / STEP], index % STEP);
}

/* Moves the remembered position to the start of the block that holds `offset`. */
static void seek_block(StrIndex *index, size_t length, size_t offset)
{
    size_t low = 0, high = length / BLOCK_LENGTH;

    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (index->blocks[middle].offset <= offset)
            low = middle;
        else
            high = middle - 1;
    }
    index->last_index = low * BLOCK_LENGTH;
    index->last_offset = index->blocks[low].offset;
}

size_t str_index_of(Vm *vm, Str *str, size_t offset)
{
    enum { COUNT_LIMIT = 256 };

    if (str_is_ascii(str))
        return offset;
    if (str->size - offset <= COUNT_LIMIT && offset * 2 >= str->size)
        return str->length - utf8_count(str->data + offset, str->size - offset);
    if (offset <= COUNT_LIMIT)
        return utf8_count(str->data, offset);

    StrIndex *index = index_of(vm, str);
    if (offset < index->last_offset && index->last_offset - offset <= COUNT_LIMIT)
        return index->last_index - utf8_count(str->data + offset, index->last_offset - offset);
    if (offset - index->last_offset > COUNT_LIMIT)
        seek_block(index, str->length, offset);
    index->last_index += utf8_count(str->data + index->last_offset, offset - index->last_offset);
    index->last_offset = offset;
    return index->last_index;
}

uint32_t str_code_point_at(Vm *vm, Str *str, size_t index)
{
    return utf8_peek(str->data + str_offset_of(vm, str, index));
}
