/* VMs on several threads at once. docs/embedding.md says how to run this under ThreadSanitizer. */
#include "embedding.h"

#include <pthread.h>

enum { THREAD_COUNT = 4, ROUNDS = 3 };

static const char program[] =
    "import collections, datetime, decimal, hashlib, json, random, re, struct, time, unicodedata, zlib\n"
    "text = json.dumps({str(n): [n / 7, 3 ** (n + 100)] for n in range(200)})\n"
    "assert json.loads(zlib.decompress(zlib.compress(text.encode())))['7'][0] == 1.0\n"
    "assert collections.Counter(re.findall(r'\\[', text)) == {'[': 200}\n"
    "assert hashlib.sha256(b'').hexdigest().startswith('e3b0')\n"
    "assert str(decimal.Decimal(1) / 8) == '0.125' and 0 <= random.random() < 1\n"
    "assert datetime.datetime.now().year == time.localtime().tm_year\n"
    "assert unicodedata.name('é') == 'LATIN SMALL LETTER E WITH ACUTE'\n"
    "assert time.strftime('%Y', time.gmtime(0)) == '1970' and float('1e-320') > 0\n";

static bool run_in_slices(void)
{
    kr_vm *vm = NEW_VM(.max_memory = 64 << 20, .timeout = 200);

    if (!vm)
        return false;

    kr_status status = kr_start(vm, statements(vm, program), 0, NULL, 5000, NULL);

    while (status == KR_SLICE_ENDED)
        status = kr_resume(vm, kr_none(vm), 5000, NULL);
    if (status != KR_OK)
        fputs(kr_last_error(vm)->traceback, stderr);
    kr_set_limits(vm, 0.002, 0);

    bool stopped = kr_exec(vm, "while True: pass") == KR_TIME_LIMIT;
    kr_free(vm);
    return status == KR_OK && stopped;
}

static void *work(void *successes)
{
    for (int i = 0; i < ROUNDS; i++)
        *(int *)successes += run_in_slices();
    return NULL;
}

static void vms_on_different_threads_share_nothing(void **state)
{
    pthread_t threads[THREAD_COUNT];
    int successes[THREAD_COUNT] = {0};

    for (int i = 0; i < THREAD_COUNT; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, &successes[i]), 0);
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREAD_COUNT; i++)
        assert_int_equal(successes[i], ROUNDS);
}

TESTS(TEST(vms_on_different_threads_share_nothing))
