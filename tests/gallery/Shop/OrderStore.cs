using Dapper;
using Microsoft.Data.Sqlite;

namespace Shop;

/// <summary>Dapper: it emits a parameter binder for each SQL text, and a value in the text makes every text new.</summary>
class OrderStore
{
    readonly SqliteConnection database = new("Data Source=:memory:");

    public OrderStore()
    {
        database.Open();
        database.Execute("create table Orders (Id integer, Customer text, City text, Quantity integer, Total real)");
        database.Execute("insert into Orders values (@Id, @Customer, @City, @Quantity, @Total)", Order.Samples());
    }

    public void FindByLiteral(int id)
    {
        database.Query<Order>($"select * from Orders where City = @city and Id = {id}", new { city = "city 1" }); // guilty: dapper
    }

    public void FindByParameter(int id)
    {
        database.Query<Order>("select * from Orders where City = @city and Id = @id", new { city = "city 1", id });
    }
}
