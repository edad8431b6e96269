using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using Newtonsoft.Json;
using Newtonsoft.Json.Serialization;

namespace Shop;

static class Query
{
    public static Expression<Func<int, bool>> New() => number => number > 3;
}

// An inlined method would have no frame.
class Orders<T>
{
    int uses;

    public async Task Search()
    {
        uses++; // first: Shop.Orders.Search
        await Task.Yield();
        Query.New().Compile(); // call: Shop.Orders.Search
        uses++;
    }

    public IEnumerable<int> Pages()
    {
        yield return 1; // first: Shop.Orders.Pages
        Query.New().Compile(); // call: Shop.Orders.Pages
        yield return 2;
    }

    public void Filter()
    {
        int step = uses % 2;
        Action filter = [MethodImpl(MethodImplOptions.NoInlining)] () =>
        {
            uses += step; // first: Shop.Orders.Filter
            Query.New().Compile(); // call: Shop.Orders.Filter
            uses++;
        };
        filter();
    }

    public void Check()
    {
        IsValid();

        [MethodImpl(MethodImplOptions.NoInlining)]
        void IsValid()
        {
            uses++; // first: Shop.Orders.Check.IsValid
            var query = Query.New(); // In an optimised build, the runtime's own offset leads here.
            query.Compile(); // call: Shop.Orders.Check.IsValid
            uses++;
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Export()
    {
        var settings = new JsonSerializerSettings(); // first: Shop.Orders.Export
        settings.ContractResolver = new DefaultContractResolver();
        JsonConvert.SerializeObject(new { Uses = uses }, settings); // call: Shop.Orders.Export
        uses++;
    }

    // Only the offset can tell these two calls apart.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Sort(bool descending)
    {
        uses++; // first: Shop.Orders.Sort
        if (!descending)
            Query.New().Compile();
        uses++;
        if (descending)
            Query.New().Compile(); // call: Shop.Orders.Sort
        uses++;
    }
}
