package dev.plumline.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.plumline.schema.Converters;
import dev.plumline.value.Converter.JsonKind;
import dev.plumline.value.nested.JsonSyntax;
import java.io.IOException;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.List;

/** A converter called with strings. Each goes in as a slice from the middle of an array. */
record Probe(Converter converter) {
  static final ParseOptions PLAIN =
      new ParseOptions(ZoneOffset.UTC, List.of(), false, "UTF8", 90400);

  static Probe of(String name, int modifier, ParseOptions spelling) {
    return new Probe(
        Converters.of(new ColumnType(name, true, name, name, modifier, null, List.of()), spelling));
  }

  static Probe of(String name) {
    return of(name, -1, PLAIN);
  }

  private interface Form {
    void append(byte[] stored, int from, int to, Bytes out);
  }

  /** The stored form, or null. */
  String text(String text) throws BadValueException {
    byte[] bytes = ("9" + text + "9").getBytes(UTF_8);
    Bytes out = new Bytes();
    return converter.fromText(bytes, 1, bytes.length - 1, out) ? out.toString() : null;
  }

  String json(String json) throws BadValueException, IOException {
    byte[] bytes = json.getBytes(UTF_8);
    JsonSyntax.check(bytes, 0, bytes.length);
    try (JsonParser parser = JsonSyntax.parser(bytes, 0, bytes.length)) {
      JsonToken token = parser.nextToken();
      JsonKind kind =
          switch (token) {
            case VALUE_STRING -> JsonKind.STRING;
            case VALUE_TRUE, VALUE_FALSE -> JsonKind.BOOLEAN;
            case START_ARRAY -> JsonKind.ARRAY;
            case START_OBJECT -> JsonKind.OBJECT;
            default -> JsonKind.NUMBER;
          };
      byte[] text = kind == JsonKind.STRING ? parser.getText().getBytes(UTF_8) : bytes;
      Bytes out = new Bytes();
      return converter.fromJson(kind, text, 0, text.length, out) ? out.toString() : null;
    }
  }

  String toJson(String stored) {
    return form(converter::toJson, stored).toString();
  }

  /** In hex, which sorts as the bytes do. */
  String key(String stored) {
    return HexFormat.of().formatHex(form(converter::key, stored).toArray());
  }

  String sortKey(String stored) {
    return HexFormat.of().formatHex(form(converter::sortKey, stored).toArray());
  }

  private static Bytes form(Form form, String stored) {
    byte[] bytes = ("9" + stored + "9").getBytes(UTF_8);
    Bytes out = new Bytes();
    form.append(bytes, 1, bytes.length - 1, out);
    return out;
  }
}
