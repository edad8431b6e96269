#include "alerts/advice.h"

#include "common/buffer_text.h"

#define MAX_SUSPECTS 3

struct library_advice {
    enum cause cause;
    const char *library;
    const char *module; /* whose being loaded makes it a suspect; NULL if that says too little */
    const char *advice;
};

/* Where several are loaded, the earlier ones are named. */
static const struct library_advice table[] = {
    { CAUSE_EXPRESSION, "Dynamic LINQ", "System.Linq.Dynamic.Core.dll",
      "With Dynamic LINQ, parse and compile each filter once, and pass changing values as arguments of the delegate." },
    { CAUSE_EXPRESSION, "EF Core", "Microsoft.EntityFrameworkCore.dll",
      "EF Core compiles each query whose expression holds a new constant; capture the value in a variable, or use "
      "EF.Parameter, so that it becomes a parameter." },
    { CAUSE_EXPRESSION, "Autofac", "Autofac.dll",
      "Autofac compiles the constructors of each registration; register types once in the root container, not in "
      "each lifetime scope." },
    { CAUSE_EXPRESSION, "Mapster", "Mapster.dll",
      "Mapster compiles its mappings for each TypeAdapterConfig; configure one at start and share it." },
    { CAUSE_EXPRESSION, "AutoMapper", "AutoMapper.dll",
      "AutoMapper compiles its mappings for each MapperConfiguration; create one at start and share it." },
    { CAUSE_EXPRESSION, "FluentValidation", "FluentValidation.dll",
      "FluentValidation compiles the expressions of each new validator; register validators as singletons." },
    { CAUSE_EXPRESSION, "Queryable", "System.Linq.Queryable.dll",
      "AsQueryable over objects in memory compiles every query each time it runs; query the IEnumerable instead." },
    { CAUSE_EXPRESSION, "PowerShell", "System.Management.Automation.dll",
      "PowerShell compiles each new script text; keep a ScriptBlock and pass values as parameters, instead of "
      "Invoke-Expression." },
    { CAUSE_EXPRESSION, "IronPython", "IronPython.dll",
      "IronPython compiles for each engine and script; share one engine, and keep the CompiledCode." },
    { CAUSE_EXPRESSION, "Newtonsoft.Json", NULL,
      "Share one Json.NET contract resolver; each new one compiles accessors for every property." },
    { CAUSE_OTHER_DYNAMIC, "Newtonsoft.Json", NULL,
      "Share one Json.NET contract resolver; each new one emits accessors for every property." },
    { CAUSE_REFLECTION_INVOKE, "System.Text.Json", NULL,
      "Reuse one JsonSerializerOptions; each new one reflects over every type again." },
    { CAUSE_DEPENDENCY_INJECTION, "EF Core", NULL,
      "EF Core builds a service provider for each distinct set of options; pass it the same logger factory, "
      "interceptors and data source every time." },
    { CAUSE_GENERATED_ASSEMBLY, "Roslyn", "Microsoft.CodeAnalysis.dll",
      "Each script that Roslyn compiles is a new assembly; compile it once, and pass changing values as arguments." },
    { CAUSE_GENERATED_ASSEMBLY, "RazorLight", "RazorLight.dll",
      "RazorLight compiles a template for each new key or engine; share one engine, and give each template one key." },
};

const char *advice_for_library(enum cause cause, const char *library)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].cause == cause && text_equal(table[i].library, library))
            return table[i].advice;
    return NULL;
}

char *advice_by_modules(enum cause cause, const struct modules *modules)
{
    CLEANUP(buffer_clear) struct buffer text = { 0 };
    buffer_append_text(&text, cause_advice(cause));
    size_t suspects = 0;
    for (const struct library_advice *row = table; row < table + COUNT_OF(table) && suspects < MAX_SUSPECTS; row++)
        if (row->cause == cause && row->module && modules_include(modules, row->module))
            buffer_format(&text, "%s %s", suspects++ ? "" : " A library that it has loaded may be the source.",
                          row->advice);
    return buffer_take_text(&text);
}
