/* The payloads of one process, through the CLR decoders and into its statistics.
 *
 * Input: events of u8 class of the recorded trace, u8 thread, u8 step in time, and a chunk with the payload.
 * Needs: clr config/profile.c ctf stats proc tracker analysis
 */
#include "harness.h"

#include "clr/decode.h"
#include "stats/process.h"

#define MAX_CLASSES 256
#define STEP_IS_BACKWARD 0x40 /* as for a late event */
#define STEP_IS_A_GAP 0x80    /* as after lost events */

/* NULL for a class that clrwatch does not use. */
static const struct clr_binding *binding_of(const struct ctf_event_class *class)
{
    static struct clr_binding bindings[MAX_CLASSES];
    struct clr_binding *binding = &bindings[class->index];
    return binding->type || (class->layout && clr_bind(class->name, WIRE_CTF, class->layout, binding)) ? binding : NULL;
}

static void apply(struct process *process, const struct ctf_event_class *class, struct cursor chunk, uint32_t tid,
                  uint64_t time_ns)
{
    struct ctf_marks marks;
    const struct clr_binding *binding = binding_of(class);
    size_t size = binding ? ctf_layout_walk(class->layout, chunk.data, chunk.size, &marks) : CTF_OVERRUN;
    if (size == CTF_OVERRUN)
        return;

    /* Freed after the event, as a ring reuses its room: the statistics may keep no pointer into it. */
    AUTO_FREE void *payload = memcpy(must_zalloc(size), chunk.data, size);
    struct event_record record = {
        .head.time_ns = time_ns, .tid = tid, .payload_size = (uint32_t)size, .payload = payload, .marks = &marks
    };
    struct clr_event event;
    memset(&event, 0xA5, sizeof event); /* a field that a decoder leaves unset is then a wild one */
    if (clr_decode(binding, &record, &event))
        process_apply(process, &event);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct ctf_trace *trace = recorded_trace();
    uint64_t time_ns = HOUR;
    struct journal_budget budget = { .limit = 16 * KIB, .pool_count = 1 }; /* small, so that entries are evicted */
    struct process_context context = { .pool.budget = &budget, .keeps_exception_messages = true };
    struct process *process =
        process_new(&(struct identity){ .pid = 1, .first_seen_ns = time_ns, .last_seen_ns = time_ns }, &context);

    for (struct cursor input = cursor_over(data, size); cursor_left(&input);) {
        const struct ctf_event_class *class = trace->event_classes[cursor_uint(&input, 1) % trace->event_class_count];
        uint32_t tid = (uint32_t)cursor_uint(&input, 1);
        uint64_t step = cursor_uint(&input, 1), step_ns = UINT64_C(1) << step % 64;
        time_ns += step & STEP_IS_BACKWARD ? -step_ns : step_ns;
        if (step & STEP_IS_A_GAP)
            process_forget_starts(process);
        apply(process, class, take_chunk(&input), tid, time_ns);
    }
    tally_fold(&process->tally);
    process_end(process, time_ns);
    process_free(process);
    return 0;
}
