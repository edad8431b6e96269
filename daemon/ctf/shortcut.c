#include "ctf/shortcut.h"

#define MAX_BITS 4096

static bool add_block(struct ctf_shortcut *shortcut, const struct ctf_step *block)
{
    if (block->size > MAX_BITS - shortcut->bits)
        return false;
    for (size_t i = 0; i < block->capture_count; i++) {
        const struct ctf_capture *capture = &block->captures[i];
        uint64_t at = shortcut->bits + capture->offset_bits;
        if (capture->slot > SLOT_PID_NS || shortcut->probes[capture->slot].mask)
            return false;
        shortcut->probes[capture->slot] = (struct ctf_probe){ (uint32_t)(at / 8), at % 8, capture->mask };
    }
    shortcut->bits += block->size;
    return true;
}

static bool follow(struct ctf_shortcut *shortcut, const struct ctf_plan *plan)
{
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct ctf_step *step = &plan->steps[i];
        if (step->align_mask >= 8) /* the padding would depend on where the event lies */
            return false;
        shortcut->bits = (shortcut->bits + step->align_mask) & ~step->align_mask;
        if (step->op == STEP_BLOCK) {
            if (!add_block(shortcut, step))
                return false;
            continue;
        }
        if (step->op != STEP_VARIANT || step->slot != SLOT_ID || !step->choice_count || step->choices->low != 0 ||
            !follow(shortcut, &step->choices->plan))
            return false;
        shortcut->id_limit = MIN(shortcut->id_limit - 1, step->choices->high) + 1;
    }
    return true;
}

struct ctf_shortcut ctf_shortcut_of(const struct ctf_plan *event_header)
{
    struct ctf_shortcut shortcut = { .id_limit = UINT64_MAX };
    bool holds = follow(&shortcut, event_header) && shortcut.probes[SLOT_ID].mask && shortcut.bits % 8 == 0;
    return holds ? shortcut : (struct ctf_shortcut){ 0 };
}
