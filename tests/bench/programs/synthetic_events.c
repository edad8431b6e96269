#include "synthetic_events.h"

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "synthetic_provider.h"

#include <stdio.h>
#include <string.h>

#define FIRE(event, ...)                                                                                               \
    do {                                                                                                               \
        lttng_ust_tracepoint(DotNETRuntime, event, __VA_ARGS__);                                                       \
        fired++;                                                                                                       \
    } while (0)

enum { MODULES = 20, METHODS_PER_TICK = 20, METHODS_PER_EXCEPTION = 100, METHODS_PER_COLLECTION = 200 };
enum { FLAG_DYNAMIC = 0x1, FLAG_JITTED = 0x8, TIER_OPTIMIZED = 2 << 7, TIER_0 = 3 << 7 };

/* The payload of a packed event: little-endian numbers and UTF-16 text, without padding. */
struct packed {
    char bytes[512];
    uint32_t size;
};

static void put_number(struct packed *packed, uint64_t number, size_t size)
{
    memcpy(packed->bytes + packed->size, &number, size);
    packed->size += size;
}

static void put_zeros(struct packed *packed, size_t size)
{
    memset(packed->bytes + packed->size, 0, size);
    packed->size += size;
}

static void put_text(struct packed *packed, const char *ascii)
{
    do
        put_number(packed, (uint8_t)*ascii, 2);
    while (*ascii++);
}

static unsigned emit_module(unsigned number)
{
    unsigned fired = 0;
    char text[128];
    snprintf(text, sizeof text, "Synthetic%u, Version=1.0.0.0, Culture=neutral, PublicKeyToken=null", number);
    FIRE(AssemblyLoad_V1, number, text);

    struct packed module = { .size = 0 };
    put_number(&module, number, 8);
    put_number(&module, number, 8); /* its assembly */
    put_zeros(&module, 8);          /* flags */
    snprintf(text, sizeof text, "/srv/synthetic/Synthetic%u.dll", number);
    put_text(&module, text);
    put_zeros(&module, 48); /* no native image and no symbols */
    FIRE(ModuleLoad_V2, module.bytes, module.size);
    return fired;
}

unsigned emit_start(void)
{
    unsigned fired = 0;
    struct packed runtime = { .size = 0 };
    put_zeros(&runtime, 4);
    put_number(&runtime, 10, 8); /* version 10.0.0.0 */
    put_zeros(&runtime, 31);     /* the VM's version, flags, mode, command line and a GUID */
    put_text(&runtime, "/srv/synthetic/10.0.0/libcoreclr.so");
    FIRE(RuntimeInformationStart, runtime.bytes, runtime.size);
    for (unsigned number = 1; number <= MODULES; number++)
        fired += emit_module(number);
    return fired;
}

static unsigned emit_collection(uint32_t number)
{
    unsigned fired = 0;
    struct packed heap = { .size = 0 };
    put_number(&heap, 1 << 20, 8);
    put_zeros(&heap, 102);
    FIRE(GCSuspendEEBegin_V1, 1);
    FIRE(GCStart_V2, number);
    FIRE(GCEnd_V1, number);
    FIRE(GCHeapStats_V2, heap.bytes, heap.size);
    FIRE(GCRestartEEEnd_V1, 0);
    return fired;
}

/* Letters, because clrwatch folds names that differ only in their digits into one family. */
static void spell(uint64_t serial, char *out)
{
    do
        *out++ = (char)('g' + serial % 20);
    while (serial /= 20);
    *out = '\0';
}

unsigned emit_method(uint64_t serial)
{
    static uint32_t compiled;
    unsigned fired = 0;
    char name[32] = "Handle";
    spell(serial, name + strlen(name));
    int is_dynamic = ++compiled % 2 == 0;
    const char *space = is_dynamic ? "dynamicClass" : "Synthetic.Orders.Service";
    const char *signature = "int32  (class System.String,int32)";
    FIRE(MethodJittingStarted_V1, serial, space, name, signature);

    struct packed method;
    method.size = 0;
    put_number(&method, serial, 8);
    put_number(&method, 1 + serial % MODULES, 8);
    put_number(&method, 0x7f0000000000 + serial * 128, 8); /* address */
    put_number(&method, 96, 4);                            /* size */
    put_zeros(&method, 4);                                 /* token */
    put_number(&method, FLAG_JITTED | (is_dynamic ? FLAG_DYNAMIC | TIER_OPTIMIZED : TIER_0), 4);
    put_text(&method, space);
    put_text(&method, name);
    put_text(&method, signature);
    put_zeros(&method, 2);
    FIRE(MethodLoadVerbose_V1, method.bytes, method.size);

    if (compiled % METHODS_PER_TICK == 0)
        FIRE(GCAllocationTick_V4, name);
    if (compiled % METHODS_PER_EXCEPTION == 0)
        FIRE(ExceptionCatchStart, name);
    if (compiled % METHODS_PER_COLLECTION == 0)
        fired += emit_collection(compiled / METHODS_PER_COLLECTION);
    return fired;
}

unsigned emit_exit(void)
{
    unsigned fired = 0;
    FIRE(AppDomainUnload_V1, 0);
    return fired;
}
