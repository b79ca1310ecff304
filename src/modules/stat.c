/* _stat, behind stat: the parts of a file's mode and status. */
#include "modules/system.h"
#include "object/object.h"

#include <sys/stat.h>

static mode_t to_mode(Vm *vm, Value value)
{
    uint64_t mode;

    if (!is_int(value))
        raise_error(vm, EXC_TypeError, "an integer is required");
    if (!int_to_uint64(value, &mode) || mode != (mode_t)mode)
        raise_error(vm, EXC_OverflowError, "mode out of range");
    return (mode_t)mode;
}

/* Each kind of file that this system has, its letter in a listing, and what it is. */
// clang-format off
#define FILE_KINDS(X) \
    X(REG, '-', "an ordinary file") X(DIR, 'd', "a directory") X(LNK, 'l', "a symbolic link") \
    X(BLK, 'b', "a block device") X(CHR, 'c', "a character device") X(FIFO, 'p', "a named pipe") X(SOCK, 's', "a socket")
// clang-format on

#define X(kind, letter, description)                                  \
    static Value stat_is_##kind(Vm *vm, Value module, const Arg *arg) \
    {                                                                 \
        return bool_value(S_IS##kind(to_mode(vm, arg[0].value)));     \
    }
FILE_KINDS(X)
#undef X

static Value stat_is_foreign_kind(Vm *vm, Value module, const Arg *arg)
{
    to_mode(vm, arg[0].value);
    return FALSE;
}

static Value stat_permissions(Vm *vm, Value module, const Arg *arg)
{
    return small_int(to_mode(vm, arg[0].value) & ALLPERMS);
}

static Value stat_kind(Vm *vm, Value module, const Arg *arg)
{
    return small_int(to_mode(vm, arg[0].value) & S_IFMT);
}

static char kind_letter(mode_t mode)
{
#define X(kind, letter, description) \
    if (S_IS##kind(mode))            \
        return letter;
    FILE_KINDS(X)
#undef X
    return '?';
}

static Value stat_file_mode(Vm *vm, Value module, const Arg *arg)
{
    /* The last letter of each three shows the execute bit together with set-user-id, set-group-id or the sticky bit. */
    static const char *const last_letters[] = {"-xSs", "-xSs", "-xTt"};
    mode_t mode = to_mode(vm, arg[0].value);
    char text[10] = {kind_letter(mode)};

    for (unsigned who = 0; who < 3; who++) {
        mode_t rights = mode >> (6 - 3 * who);
        text[1 + 3 * who] = rights & S_IROTH ? 'r' : '-';
        text[2 + 3 * who] = rights & S_IWOTH ? 'w' : '-';
        text[3 + 3 * who] = last_letters[who][(rights & S_IXOTH) + (mode & S_ISUID >> who ? 2 : 0)];
    }
    return to_value(str_from_ascii(vm, text, sizeof text));
}

static const Method functions[] = {
#define X(kind, letter, description) \
    {"S_IS" #kind "(mode, /)", stat_is_##kind, "Whether the mode is that of " description "."},
    FILE_KINDS(X)
#undef X
        {"S_ISDOOR(mode, /)", stat_is_foreign_kind, "Return False: this system has no doors."},
    {"S_ISPORT(mode, /)", stat_is_foreign_kind, "Return False: this system has no event ports."},
    {"S_ISWHT(mode, /)", stat_is_foreign_kind, "Return False: this system has no whiteouts."},
    {"S_IMODE(mode, /)", stat_permissions, "The part of the mode that chmod can set."},
    {"S_IFMT(mode, /)", stat_kind, "The part of the mode that gives the kind of file."},
    {"filemode(mode, /)", stat_file_mode, "The mode as ls shows it, such as '-rwxr-xr-x'."},
    {0},
};

// clang-format off
#define C(name) {#name, name}
static const IntConstant constants[] = {
    C(S_IFREG), C(S_IFDIR), C(S_IFLNK), C(S_IFBLK), C(S_IFCHR), C(S_IFIFO), C(S_IFSOCK), C(S_ISUID), C(S_ISGID),
    C(S_ISVTX), C(S_IREAD), C(S_IWRITE), C(S_IEXEC), C(S_IRWXU), C(S_IRUSR), C(S_IWUSR), C(S_IXUSR), C(S_IRWXG),
    C(S_IRGRP), C(S_IWGRP), C(S_IXGRP), C(S_IRWXO), C(S_IROTH), C(S_IWOTH), C(S_IXOTH),
    {"S_ENFMT", S_ISGID}, {"S_IFDOOR", 0}, {"S_IFPORT", 0}, {"S_IFWHT", 0},

    /* The indexes of a stat_result. */
    {"ST_MODE", 0}, {"ST_INO", 1}, {"ST_DEV", 2}, {"ST_NLINK", 3}, {"ST_UID", 4}, {"ST_GID", 5}, {"ST_SIZE", 6},
    {"ST_ATIME", 7}, {"ST_MTIME", 8}, {"ST_CTIME", 9},

    /* The file flags of the BSDs and macOS. */
    {"UF_SETTABLE", 0xffff}, {"UF_NODUMP", 1 << 0}, {"UF_IMMUTABLE", 1 << 1}, {"UF_APPEND", 1 << 2},
    {"UF_OPAQUE", 1 << 3}, {"UF_NOUNLINK", 1 << 4}, {"UF_COMPRESSED", 1 << 5}, {"UF_TRACKED", 1 << 6},
    {"UF_DATAVAULT", 1 << 7}, {"UF_HIDDEN", 1 << 15}, {"SF_SETTABLE", 0xffff0000}, {"SF_ARCHIVED", 1 << 16},
    {"SF_IMMUTABLE", 1 << 17}, {"SF_APPEND", 1 << 18}, {"SF_NOUNLINK", 1 << 20}, {"SF_SNAPSHOT", 1 << 21},
    {"SF_FIRMLINK", 1 << 23}, {"SF_DATALESS", 1 << 30}, {0},
};
#undef C
// clang-format on

static void stat_populate(Vm *vm, Module *module)
{
    module_add_constants(vm, module, constants);
}

const ModuleSpec stat_module = {
    .name = "_stat",
    .doc = "The parts of a file's mode. Import stat, which gives all of these and more.",
    .functions = functions,
    .populate = stat_populate,
};
