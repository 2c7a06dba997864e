package dev.plumline.decode;

import static java.util.stream.Collectors.joining;

import dev.plumline.config.SetupException;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonValue;
import dev.plumline.value.Converter.JsonKind;
import java.util.List;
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
   * @param steps the rest of a JSON Pointer
   */
  record Field(int input, String written, List<String> steps) implements Selector {
    private static final Pattern INDEX = Pattern.compile("0|[1-9][0-9]{0,8}");

    @Nullable JsonValue in(RowFields row) throws BadRecordException {
      JsonValue node = row.get(input);
      for (int i = 0; node != null && i < steps.size() && !row.bare(); i++) {
        node = node.is(JsonKind.ARRAY) ? element(node, steps.get(i)) : node.field(steps.get(i));
      }
      return node;
    }

    private static @Nullable JsonValue element(JsonValue array, String step)
        throws BadRecordException {
      if (!INDEX.matcher(step).matches()) {
        return null;
      }
      JsonValue element = array.children();
      for (int left = Integer.parseInt(step); element != null && left > 0; left--) {
        element = element.next;
      }
      return element;
    }
  }

  /** A fact about the record. */
  enum Fact implements Selector {
    DATABASE,
    TABLE,
    TOPIC,
    OP,
    SOURCE_TIME,
    ORIGIN;

    @Override
    public String written() {
      return "$" + name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  /** As the job file has it. */
  String written();

  /**
   * Reads a field's name, a JSON Pointer or a {@code $name}.
   *
   * @param setting names the place in the job file, for an error
   */
  static Selector parse(String written, FieldNames names, String setting) {
    if (written.startsWith("$")) {
      return Stream.of(Fact.values())
          .filter(fact -> fact.written().equals(written))
          .findFirst()
          .orElseThrow(
              () ->
                  new SetupException(
                      "%s: %s is not one of %s; for a field of that name, write /%s"
                          .formatted(
                              setting,
                              written,
                              Stream.of(Fact.values()).map(Fact::written).collect(joining(", ")),
                              written)));
    }
    if (!written.startsWith("/")) {
      return new Field(names.option(written), written, List.of());
    }
    if (Pattern.compile("~(?![01])").matcher(written).find()) {
      throw new SetupException(
          "%s: %s is not a JSON Pointer; write ~0 for a ~ and ~1 for a / in a name"
              .formatted(setting, written));
    }
    List<String> steps =
        Stream.of(written.substring(1).split("/", -1))
            .map(step -> step.replace("~1", "/").replace("~0", "~"))
            .toList();
    return new Field(names.option(steps.get(0)), written, steps.subList(1, steps.size()));
  }
}
