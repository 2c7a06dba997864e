package dev.plumline.value.nested;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ParseOptions;
import dev.plumline.value.text.TextConverter;
import java.io.IOException;
import java.util.StringJoiner;

/** hstore, which also takes a flat JSON object, or a string that holds one. */
public final class HstoreConverter extends TextConverter {
  public HstoreConverter(ParseOptions options) {
    super("text", options, Integer.MAX_VALUE);
  }

  @Override
  public boolean fromText(byte[] text, int from, int to, Bytes out) throws BadValueException {
    if (from == to || text[from] != '{' || !JsonSyntax.isValid(text, from, to)) {
      return super.fromText(text, from, to, out);
    }
    StringJoiner pairs = new StringJoiner(", ");
    try (JsonParser parser = JsonSyntax.parser(text, from, to)) {
      parser.nextToken();
      while (parser.nextToken() == JsonToken.FIELD_NAME) {
        String key = Ascii.quoted(parser.getText());
        JsonToken value = parser.nextToken();
        if (!value.isScalarValue()) {
          throw new BadValueException("has a nested value, which hstore cannot hold");
        }
        pairs.add(
            key + "=>" + (value == JsonToken.VALUE_NULL ? "NULL" : Ascii.quoted(parser.getText())));
      }
    } catch (IOException e) {
      throw JsonSyntax.invalid(e);
    }
    byte[] literal = JsonSyntax.utf8(pairs.toString());
    return super.fromText(literal, 0, literal.length, out);
  }
}
