using System.Xml;
using System.Xml.Xsl;

namespace Shop;

/// <summary>XSLT: the style sheet is loaded, and so compiled, for each document.</summary>
class Receipts
{
    const string StyleSheet = """
        <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
          <xsl:template match="order"><ul><xsl:apply-templates/></ul></xsl:template>
          <xsl:template match="item"><li><xsl:value-of select="@id"/></li></xsl:template>
        </xsl:stylesheet>
        """;

    readonly XslCompiledTransform kept = new();

    public Receipts() => kept.Load(Read(StyleSheet));

    static XmlReader Read(string text) => XmlReader.Create(new StringReader(text));

    static XmlReader Document(int id) => Read($"<order><item id='{id}'/></order>");

    public static void WithNewTransform(int id)
    {
        var transform = new XslCompiledTransform();
        transform.Load(Read(StyleSheet)); // guilty: xslt
        transform.Transform(Document(id), null, TextWriter.Null); // guilty: xslt
    }

    public void WithKeptTransform(int id) => kept.Transform(Document(id), null, TextWriter.Null);
}
