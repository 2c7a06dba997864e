package dev.plumline.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.format.ValueEncoding.Stored;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter;

/** All that a format knows of the column that a value goes to. */
public record TargetColumn(ColumnType type, Converter converter) {
  public boolean is(String name) {
    return type.is(name);
  }

  public Stored fromText(String text, Bytes out) throws BadValueException {
    byte[] bytes = text.getBytes(UTF_8);
    return Stored.of(converter.fromText(bytes, 0, bytes.length, out));
  }
}
