#include "ctf/plan.h"

#include <string.h>

static void capture(const struct ctf_step *step, const uint8_t *packet, uint64_t position, uint64_t *slots)
{
    for (const struct ctf_capture *c = step->captures, *end = c + step->capture_count; c < end; c++) {
        uint64_t at = position + c->offset_bits, value;
        memcpy(&value, packet + at / 8, sizeof value);
        value = value >> at % 8 & c->mask;
        slots[c->slot] += (value - slots[c->slot]) & c->update_mask;
    }
}

static uint64_t run_repeat(const struct ctf_step *step, const uint8_t *packet, uint64_t position, uint64_t end,
                           uint64_t *slots)
{
    for (uint64_t left = step->slot == SLOT_COUNT ? step->size : slots[step->slot]; left; left--) {
        uint64_t next = ctf_plan_run(&step->choices->plan, packet, position, end, slots);
        if (next == CTF_MALFORMED || next == position) /* empty elements must not let a huge count spin */
            return next;
        position = next;
    }
    return position;
}

static uint64_t run_variant(const struct ctf_step *step, const uint8_t *packet, uint64_t position, uint64_t end,
                            uint64_t *slots)
{
    uint64_t tag = slots[step->slot];
    for (size_t i = 0; i < step->choice_count; i++)
        if (tag >= step->choices[i].low && tag <= step->choices[i].high)
            return ctf_plan_run(&step->choices[i].plan, packet, position, end, slots);
    return CTF_MALFORMED;
}

RARE uint64_t ctf_plan_run(const struct ctf_plan *plan, const uint8_t *packet, uint64_t position, uint64_t end,
                           uint64_t slots[SLOT_COUNT])
{
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct ctf_step *step = &plan->steps[i];
        position = (position + step->align_mask) & ~step->align_mask;
        if (position > end)
            return CTF_MALFORMED;

        if (step->op == STEP_BLOCK) {
            if (step->size > end - position)
                return CTF_MALFORMED;
            if (step->capture_count)
                capture(step, packet, position, slots);
            position += step->size;
        } else if (step->op == STEP_STRING) {
            const uint8_t *nul = memchr(packet + position / 8, 0, (end - position) / 8);
            if (!nul)
                return CTF_MALFORMED;
            position = 8 * (uint64_t)(nul + 1 - packet);
        } else if (step->op == STEP_SEQUENCE) {
            uint64_t bits;
            if (__builtin_mul_overflow(slots[step->slot], step->size, &bits) || bits > end - position)
                return CTF_MALFORMED;
            position += bits;
        } else {
            position = (step->op == STEP_VARIANT ? run_variant : run_repeat)(step, packet, position, end, slots);
            if (position == CTF_MALFORMED)
                return CTF_MALFORMED;
        }
    }
    return position;
}
