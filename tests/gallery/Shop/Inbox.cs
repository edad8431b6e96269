namespace Shop;

public interface IMessage
{
    int Id { get; }
}

public class Message<T> : IMessage
{
    public int Id => 1;
}

/// <summary>One `dynamic` call site sees more types than the 128 rules that its binder keeps.</summary>
class Inbox
{
    readonly IMessage[] messages = typeof(object).Assembly.GetExportedTypes()
        .Where(type => type.IsClass && !type.IsAbstract && !type.IsGenericType).Take(250)
        .Select(type => (IMessage)Activator.CreateInstance(typeof(Message<>).MakeGenericType(type))!).ToArray();

    public object? LastId { get; private set; }

    public void ReadDynamically(int number)
    {
        dynamic message = messages[number % messages.Length];
        LastId = message.Id; // guilty: call-site
    }

    public void ReadByInterface(int number) => LastId = messages[number % messages.Length].Id;
}
