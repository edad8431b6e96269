namespace Shop;

public class Order
{
    public int Id { get; set; }
    public string Customer { get; set; } = "";
    public string City { get; set; } = "";
    public int Quantity { get; set; }
    public double Total { get; set; }

    public static Order Sample(int id) =>
        new() { Id = id, Customer = $"customer {id % 7}", City = $"city {id % 3}", Quantity = id % 5, Total = 2.5 * id };

    public static List<Order> Samples() => Enumerable.Range(1, 20).Select(Sample).ToList();
}
