// Compiles without end, from each kind of method that the compiler renames. The tests find lines by their comments:
// "first" marks a method's first statement, and "call" the one that compiles.
using Shop;

var orders = new Orders<string>(); // first: Program.Main
while (true)
{
    await orders.Search();
    _ = orders.Pages().Count();
    orders.Filter();
    orders.Check();
    orders.Export();
    orders.Sort(descending: true);
    Query.New().Compile(); // call: Program.Main
    await Task.Delay(20);
}
