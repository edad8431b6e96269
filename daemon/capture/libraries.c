#include "capture/libraries.h"

#include "common/base.h"

#include <string.h>

/* docs/stacks.md lists these names. The first that matches is taken. */
static const struct library libraries[] = {
    { "EF Core", "Microsoft.EntityFrameworkCore. Npgsql.EntityFrameworkCore. Pomelo.EntityFrameworkCore.", false },
    { "Entity Framework 6", "EntityFramework.dll EntityFramework.SqlServer. System.Data.Entity.", false },
    { "Dapper", "Dapper.", false },
    { "NHibernate", "NHibernate.", false },
    { "LINQ to DB", "linq2db. LinqToDB.", false },
    { "MongoDB", "MongoDB.Driver. MongoDB.Bson.", false },
    { "Dynamic LINQ", "System.Linq.Dynamic.Core.", false },
    { "LINQKit", "LinqKit.", false },
    { "OData", "Microsoft.AspNetCore.OData.", false },
    { "Autofac", "Autofac.", false },
    { "DryIoc", "DryIoc.", false },
    { "Simple Injector", "SimpleInjector.", false },
    { "Ninject", "Ninject.", false },
    { "AutoMapper", "AutoMapper.", false },
    { "Mapster", "Mapster. MapsterMapper.", false },
    { "Newtonsoft.Json", "Newtonsoft.Json.", false },
    { "protobuf-net", "protobuf-net. ProtoBuf.", false },
    { "MessagePack", "MessagePack.", false },
    { "CsvHelper", "CsvHelper.", false },
    { "YamlDotNet", "YamlDotNet.", false },
    { "FluentValidation", "FluentValidation.", false },
    { "Castle", "Castle.Core. Castle.DynamicProxy. Castle.Windsor. Castle.MicroKernel.", false },
    { "Moq", "Moq.", false },
    { "Roslyn", "Microsoft.CodeAnalysis.", false },
    { "PowerShell", "System.Management.Automation.", false },
    { "IronPython", "IronPython. Microsoft.Scripting. Microsoft.Dynamic.", false },
    { "Jint", "Jint.", false },
    { "Dynamic Expresso", "DynamicExpresso.", false },
    { "RulesEngine", "RulesEngine.dll", false },
    { "Handlebars.Net", "Handlebars.dll HandlebarsDotNet.", false },
    { "RazorLight", "RazorLight.", false },
    { "FastExpressionCompiler", "FastExpressionCompiler.", false },
    { "FSharp.Core", "FSharp.Core. Microsoft.FSharp.", false },
    { "System.Text.Json", "System.Text.Json.", true },
    { "System.Xml", "System.Private.Xml. System.Xml.", true },
    { "Regex", "System.Text.RegularExpressions.", true },
    { "Queryable", "System.Linq.Queryable. System.Linq.EnumerableQuery", true },
    { "C# dynamic", "Microsoft.CSharp.", true },
    { "DispatchProxy", "System.Reflection.DispatchProxy", true },
    { "Microsoft.Extensions.DependencyInjection", "Microsoft.Extensions.DependencyInjection.", true },
};

static bool has_prefix(const char *name, const char *prefixes)
{
    while (*prefixes) {
        size_t length = strcspn(prefixes, " ");
        if (strncmp(name, prefixes, length) == 0)
            return true;
        prefixes += length + strspn(prefixes + length, " ");
    }
    return false;
}

const struct library *library_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (has_prefix(name, libraries[i].prefixes))
            return &libraries[i];
    return NULL;
}
