#include "stats/method_log.h"

#include "stats/process.h"

#define MAX_LASTING_DYNAMIC 12000
#define LONGEST_NARROWED 1024

struct entry *entry_duplicate(const struct entry *entry)
{
    return memcpy(must(malloc(entry->size)), entry, entry->size);
}

static uint64_t duration_of(const struct entry *entry)
{
    return entry ? entry->end_ns - entry->start_ns : 0;
}

static void keep_if_slow(struct jit *jit, const struct entry *entry)
{
    size_t at = SLOWEST_METHODS - 1;
    if (duration_of(entry) <= duration_of(jit->slowest[at]))
        return;
    free(jit->slowest[at]);
    for (; at && duration_of(jit->slowest[at - 1]) < duration_of(entry); at--)
        jit->slowest[at] = jit->slowest[at - 1];
    jit->slowest[at] = entry_duplicate(entry);
}

/* ASCII takes half the room as UTF-8, so that the code map of a large application fits. */
static struct raw_text narrowed(struct raw_text text, uint8_t out[static LONGEST_NARROWED])
{
    uint32_t length = text.size / 2;
    unsigned high_bits = !text.is_utf16 || length > LONGEST_NARROWED;
    for (size_t i = 0; i < length && !high_bits; i++) {
        out[i] = text.data[2 * i];
        high_bits = (out[i] & 0x80) | text.data[2 * i + 1];
    }
    return high_bits ? text : (struct raw_text){ out, length, false };
}

static const struct entry *append_method(struct journal *journal, struct entry head, const struct clr_method *method,
                                         const struct module *module, uint32_t il_size)
{
    struct raw_text texts[] = { method->name.space, method->name.name, method->name.signature };
    uint8_t narrow[COUNT_OF(texts)][LONGEST_NARROWED];
    for (size_t i = 0; i < COUNT_OF(texts) && journal->worth == JOURNAL_LASTING; i++)
        texts[i] = narrowed(texts[i], narrow[i]);
    struct entry *entry = entry_append(journal, head, texts, 3);
    *(struct method_body *)entry_body(entry) =
        (struct method_body){ method->id, method->address, method->size, method->flags, il_size, module->serial };
    return entry;
}

void method_log_compiled(struct process *process, const struct clr_event *event, struct entry head,
                         const struct module *module, uint32_t il_size)
{
    const struct clr_method *method = &event->method;
    bool is_dynamic = method->flags & METHOD_DYNAMIC;
    bool is_transient = is_dynamic ? jit_class_of(method, false) != CLASS_STUB : module->traits & TRAIT_TRANSIENT;
    struct journal *journal =
        journals_journal(&process->journals, head.end_ns, is_transient ? WORK_TRANSIENT : WORK_LASTING);
    const struct entry *entry = append_method(journal, head, method, module, il_size);
    if (is_dynamic && journal->worth == JOURNAL_LASTING)
        id_map_add(&process->jit.lasting_dynamic, method->address, MAX_LASTING_DYNAMIC);
    keep_if_slow(&process->jit, entry);
}

/* It dates from before all events, so that any of them about its address overrules it. */
void method_log_listed(struct process *process, const struct clr_method *method)
{
    if (method->flags & METHOD_DYNAMIC &&
        !id_map_add(&process->jit.lasting_dynamic, method->address, MAX_LASTING_DYNAMIC))
        return;
    uint64_t time_ns = minus_or_zero(process->identity.first_seen_ns, 1);
    append_method(&process->journals.logs[LOG_CODE], (struct entry){ 0, ENTRY_LISTED_METHOD, 0, 0, time_ns, time_ns },
                  method, modules_get(&process->modules, method->module_id), 0);
}

void method_log_unloaded(struct process *process, const struct clr_event *event)
{
    bool must_last = id_map_take(&process->jit.lasting_dynamic, event->method.address, &(uint64_t){ 0 });
    struct entry *entry =
        entry_append(&process->journals.logs[must_last ? LOG_CODE : LOG_RECENT],
                     (struct entry){ 0, ENTRY_METHOD_UNLOAD, 0, event->tid, event->time_ns, event->time_ns }, NULL, 0);
    *(struct unload_body *)entry_body(entry) = (struct unload_body){ event->method.address };
}
