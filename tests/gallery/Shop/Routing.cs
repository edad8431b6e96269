using System.Text.RegularExpressions;

namespace Shop;

/// <summary>The static methods of Regex keep 15 patterns, and this uses 40 in turn.</summary>
class Routing
{
    readonly string[] patterns = Enumerable.Range(0, 40).Select(shop => $@"/shop{shop}/\w+/\d+").ToArray();

    public Routing(bool enlargeCache)
    {
        if (enlargeCache)
            Regex.CacheSize = patterns.Length;
    }

    public void Match(int request)
    {
        int shop = request % patterns.Length;
        Regex.IsMatch($"/shop{shop}/orders/{request}", patterns[shop], RegexOptions.Compiled); // guilty: regex-cache
    }
}
