package dev.plumline.decode;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonPointer;
import dev.plumline.config.SetupException;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonValue;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a value is: what an entry of {@code fields} or {@code order-by} says. */
sealed interface Selector {
  /**
   * A field of the row, or a value inside one.
   *
   * @param input the field's number in the {@link FieldNames} that made this
   * @param rest the rest of a JSON Pointer
   */
  record Field(int input, String written, JsonPointer rest) implements Selector {
    Field(int input, String written) {
      this(input, written, JsonPointer.empty());
    }

    boolean isNested() {
      return !rest.matches();
    }

    @Nullable JsonValue in(RowFields row) throws BadRecordException {
      JsonValue value = row.get(input);
      for (JsonPointer at = rest; value != null && !at.matches() && !row.bare(); at = at.tail()) {
        value = value.step(at);
      }
      return value;
    }
  }

  /** A fact about the record. */
  enum Fact implements Selector {
    DATABASE,
    SCHEMA,
    TABLE,
    TOPIC,
    OP,
    SOURCE_TIME,
    POSITION,
    ORIGIN;

    @Override
    public String written() {
      return "$" + name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  /** The mark column, which {@link RuleCells} fills. */
  record Mark(String written) implements Selector {}

  /** As the job file has it. */
  String written();

  /**
   * Reads a field's name, a JSON Pointer or a {@code $name}.
   *
   * @param setting names the place in the job file, for an error
   */
  static Selector parse(String written, FieldNames names, String setting) {
    if (written.startsWith("$")) {
      for (Fact fact : Fact.values()) {
        if (fact.written().equals(written)) {
          return fact;
        }
      }
      String facts = Stream.of(Fact.values()).map(Fact::written).collect(joining(", "));
      throw new SetupException(
          "%s: %s is not one of %s; for a field of that name, write /%s"
              .formatted(setting, written, facts, written));
    }
    if (!written.startsWith("/")) {
      return new Field(names.option(written), written);
    }
    if (Pattern.compile("~(?![01])").matcher(written).find()) {
      throw new SetupException(
          "%s: %s is not a JSON Pointer; write ~0 for a ~ and ~1 for a / in a name"
              .formatted(setting, written));
    }
    JsonPointer pointer = JsonPointer.compile(written);
    return new Field(names.option(pointer.getMatchingProperty()), written, pointer.tail());
  }
}
