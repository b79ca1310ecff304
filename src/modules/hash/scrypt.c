/* The costly middle of scrypt (RFC 7914). OpenSSL has it too, but outside the memory limit and with no way to stop. */
#include "modules/hash/hash.h"

enum { CELL_WORDS = 16 };

typedef struct Cell {
    uint32_t words[CELL_WORDS];
} Cell;

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a cell's bytes are read as words in place");

ALWAYS_INLINE uint32_t rotated(uint32_t word, int count)
{
    return word << count | word >> (32 - count);
}

ALWAYS_INLINE void quarter_round(uint32_t *x, int a, int b, int c, int d)
{
    x[b] ^= rotated(x[a] + x[d], 7);
    x[c] ^= rotated(x[b] + x[a], 9);
    x[d] ^= rotated(x[c] + x[b], 13);
    x[a] ^= rotated(x[d] + x[c], 18);
}

static Cell salsa20_8(Cell input)
{
    Cell state = input;

    for (int round = 0; round < 8; round += 2) {
        quarter_round(state.words, 0, 4, 8, 12);
        quarter_round(state.words, 5, 9, 13, 1);
        quarter_round(state.words, 10, 14, 2, 6);
        quarter_round(state.words, 15, 3, 7, 11);
        quarter_round(state.words, 0, 1, 2, 3);
        quarter_round(state.words, 5, 6, 7, 4);
        quarter_round(state.words, 10, 11, 8, 9);
        quarter_round(state.words, 15, 12, 13, 14);
    }
    for (int i = 0; i < CELL_WORDS; i++)
        state.words[i] += input.words[i];
    return state;
}

static void blend(Cell *restrict cells, const Cell *restrict other, size_t count)
{
    for (size_t cell = 0; cell < count; cell++) {
        for (int i = 0; i < CELL_WORDS; i++)
            cells[cell].words[i] ^= other[cell].words[i];
    }
}

/* Each cell is chained to the one before, and the even results go in front of the odd ones. */
static void mix_block(Cell *out, const Cell *block, size_t count)
{
    Cell chain = block[count - 1];

    for (size_t i = 0; i < count; i++) {
        blend(&chain, &block[i], 1);
        out[i / 2 + i % 2 * (count / 2)] = chain = salsa20_8(chain);
    }
}

void scrypt_mix(Vm *vm, Span blocks, size_t block_size, size_t cost)
{
    size_t count = block_size / sizeof(Cell);
    Cell *table = heap_payload(vm, heap_array_size(vm, cost + 2, block_size));
    Cell *current = table + cost * count, *spare = current + count;

    for (char *block = blocks.data; block < blocks.data + blocks.size; block += block_size) {
        memcpy(table, block, block_size);
        for (size_t step = 0; step < cost; step++, vm_poll(vm))
            mix_block(table + (step + 1) * count, table + step * count, count);
        for (size_t step = 0; step < cost; step++, vm_poll(vm)) {
            memcpy(spare, table + (current[count - 1].words[0] & (cost - 1)) * count, block_size);
            blend(spare, current, count);
            mix_block(current, spare, count);
        }
        memcpy(block, current, block_size);
    }
}
