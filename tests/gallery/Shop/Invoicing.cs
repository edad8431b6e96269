using Autofac;

namespace Shop;

public record Invoice(int Number);

/// <summary>Autofac: a scope with registrations of its own compiles its delegate factories again.</summary>
class Invoicing
{
    readonly IContainer container;

    public Invoicing()
    {
        var builder = new ContainerBuilder();
        builder.RegisterType<Invoice>();
        container = builder.Build();
    }

    public void InConfiguredScope(int number)
    {
        using var scope = container.BeginLifetimeScope(builder => builder.RegisterType<Invoice>());
        var create = scope.Resolve<Func<int, Invoice>>(); // guilty: autofac
        create(number);
    }

    public void InPlainScope(int number)
    {
        using var scope = container.BeginLifetimeScope();
        var create = scope.Resolve<Func<int, Invoice>>();
        create(number);
    }
}
