namespace Workload;

sealed class ОшибкаException(string message) : Exception(message);

/// <summary>Names and messages that test text conversion and escaping.</summary>
static class UnusualText
{
    public static void Emit()
    {
        DynamicCode.EmitMethod("Größe_Метод");
        DynamicCode.EmitMethod("Rocket_\U0001F680_outside_the_basic_plane");
        // The runtime drops the start event of a mostly CJK name, which leaves a load without a start.
        DynamicCode.EmitMethod("計算注文合計金額処理関数");
        try
        {
            throw new ОшибкаException("a \"quoted\" word,\na second line and a back\\slash");
        }
        catch (ОшибкаException)
        {
        }
    }
}
