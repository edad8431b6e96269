#include "capture/source/calls.h"

#include <ctype.h>

enum { OP_CALL = 0x28, OP_SWITCH = 0x45, OP_CALLVIRT = 0x6F, OP_NEWOBJ = 0x73, OP_PREFIX = 0xFE };
enum { SIGNATURE_GENERIC_INSTANCE = 0x15 };

/* Columns. A type's name and namespace are in the same two in a definition and in a reference. */
enum { TYPE_NAME = 1, TYPE_NAMESPACE = 2, TYPE_FIRST_METHOD = 5 };
enum { METHOD_NAME = 3 };
enum { MEMBER_PARENT = 0, MEMBER_NAME = 1 };
enum { SPEC_TARGET = 0 };

/* The bytes that follow an opcode, and those that follow the second byte of a long one. */
static const uint8_t operand_bytes[256] = {
    [0x0E ... 0x13] = 1, [0x1F] = 1,          [0x20] = 4,          [0x21] = 8,          [0x22] = 4, [0x23] = 8,
    [0x27 ... 0x29] = 4, [0x2B ... 0x37] = 1, [0x38 ... 0x45] = 4, [0x6F ... 0x75] = 4, [0x79] = 4, [0x7B ... 0x81] = 4,
    [0x8C ... 0x8D] = 4, [0x8F] = 4,          [0xA3 ... 0xA5] = 4, [0xC2] = 4,          [0xC6] = 4, [0xD0] = 4,
    [0xDD] = 4,          [0xDE] = 1,          [OP_PREFIX] = 1,
};
static const uint8_t long_operand_bytes[256] = {
    [0x06 ... 0x07] = 4, [0x09 ... 0x0E] = 2, [0x12] = 1, [0x15 ... 0x16] = 4, [0x19] = 1, [0x1C] = 4,
};

static void name_type(const struct tables *tables, enum table_id table, uint32_t row, struct call *call)
{
    call->type = tables_string(tables, tables_cell(tables, table, row, TYPE_NAME));
    call->space = tables_string(tables, tables_cell(tables, table, row, TYPE_NAMESPACE));
}

static void name_generic_type(const struct tables *tables, uint32_t row, struct call *call)
{
    struct cursor signature = tables_blob(tables, tables_cell(tables, TABLE_TYPE_SPEC, row, SPEC_TARGET));
    if ((cursor_u16(&signature) & 0xFF) != SIGNATURE_GENERIC_INSTANCE)
        return;
    uint32_t type = blob_unsigned(&signature);
    name_type(tables, type & 0x1 ? TABLE_TYPE_REF : TABLE_TYPE_DEF, type >> 2, call);
}

/* Each type owns the methods from its first up to the next type's first. */
static uint32_t type_of_method(const struct tables *tables, uint32_t method)
{
    uint32_t low = 0, high = tables_count(tables, TABLE_TYPE_DEF);
    while (low < high) {
        uint32_t middle = high - (high - low) / 2;
        if (tables_cell(tables, TABLE_TYPE_DEF, middle, TYPE_FIRST_METHOD) <= method)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static void name_target(const struct tables *tables, uint32_t token, struct call *call)
{
    enum { PARENT_TYPE_DEF = 0, PARENT_TYPE_REF = 1, PARENT_TYPE_SPEC = 4 };
    uint32_t table = token_table(token), row = token_row(token);
    if (table == TABLE_METHOD_SPEC) {
        uint32_t generic = tables_cell(tables, TABLE_METHOD_SPEC, row, SPEC_TARGET);
        table = generic & 0x1 ? TABLE_MEMBER_REF : TABLE_METHOD_DEF;
        row = generic >> 1;
    }
    if (table == TABLE_METHOD_DEF) {
        call->method = tables_string(tables, tables_cell(tables, TABLE_METHOD_DEF, row, METHOD_NAME));
        name_type(tables, TABLE_TYPE_DEF, type_of_method(tables, row), call);
    } else if (table == TABLE_MEMBER_REF) {
        call->method = tables_string(tables, tables_cell(tables, TABLE_MEMBER_REF, row, MEMBER_NAME));
        uint32_t parent = tables_cell(tables, TABLE_MEMBER_REF, row, MEMBER_PARENT);
        switch (parent & 0x7) {
        case PARENT_TYPE_DEF:
            name_type(tables, TABLE_TYPE_DEF, parent >> 3, call);
            break;
        case PARENT_TYPE_REF:
            name_type(tables, TABLE_TYPE_REF, parent >> 3, call);
            break;
        case PARENT_TYPE_SPEC:
            name_generic_type(tables, parent >> 3, call);
            break;
        }
    }
}

bool calls_next(const struct assembly *assembly, struct cursor *il, struct call *ret)
{
    while (cursor_left(il)) {
        uint32_t il_offset = (uint32_t)il->offset;
        uint64_t opcode = cursor_uint(il, 1), operand = cursor_uint(il, operand_bytes[opcode]);
        if (opcode == OP_PREFIX) {
            cursor_take(il, long_operand_bytes[operand]);
        } else if (opcode == OP_SWITCH) {
            cursor_take(il, 4 * operand);
        } else if (opcode == OP_CALL || opcode == OP_CALLVIRT || opcode == OP_NEWOBJ) {
            *ret = (struct call){ il_offset, "", "", "" };
            name_target(&assembly->tables, (uint32_t)operand, ret);
            return !il->overrun;
        }
    }
    return false;
}

/* Whether the text ends with the name, as a whole part of a dotted or nested name. */
static bool ends_with_part(const char *text, size_t length, const char *name)
{
    size_t name_length = strlen(name);
    if (name_length == 0 || name_length > length || memcmp(text + length - name_length, name, name_length) != 0)
        return false;
    return name_length == length || strchr(".+", text[length - name_length - 1]);
}

/* The callee's type can differ from the one in the IL: it may implement an interface, override a method, or be what is
 * left after a wrapper of the same name was inlined. Any type but an interface has to be of the callee's namespace, or
 * of one around it, so that common names such as Start do not match by chance. */
bool call_may_reach(const struct call *call, const char *callee_type, const char *callee_method)
{
    if (!ends_with_part(callee_method, strlen(callee_method), call->method))
        return false;
    if (ends_with_part(callee_type, strcspn(callee_type, "["), call->type))
        return true;
    if (text_equal(call->method, ".ctor"))
        return false;
    bool is_interface = call->type[0] == 'I' && isupper((unsigned char)call->type[1]);
    return is_interface || (text_starts_with(callee_type, call->space) && callee_type[strlen(call->space)] == '.');
}

bool call_has_effect(const struct call *call, enum call_effect effect)
{
    static const char *const waits[] = { "Wait",  "WaitOne", "WaitAll",    "WaitAny",
                                         "Sleep", "Join",    "get_Result", "GetResult" };
    if (effect == EFFECT_COMPILES)
        return text_equal(call->space, "System.Linq.Expressions") && text_equal(call->method, "Compile");
    bool is_of_threading = text_starts_with(call->space, "System.Threading");
    if (effect != EFFECT_UNKNOWN && is_of_threading && strstr(call->method, "Enter"))
        return true;
    if (effect != EFFECT_WAITS || !(is_of_threading || strstr(call->type, "TaskAwaiter")))
        return false;
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        if (text_equal(call->method, waits[i]))
            return true;
    return false;
}
