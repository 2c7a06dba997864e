package dev.plumline.format.cdc;

import dev.plumline.config.SourceSpec.SessionZone;
import dev.plumline.format.TargetColumn;
import dev.plumline.format.ValueEncoding;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonValue;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The values of a query whose text does not say all.
 *
 * @param bitStrings places in {@code names}. Their digits would pass for a decimal number, or bytes
 * @param mysql the session's zone, if the source is MySQL or MariaDB
 */
public record QueryValues(List<String> names, List<Integer> bitStrings, @Nullable SessionZone mysql)
    implements ValueEncoding {
  private static final Pattern OFFSET = Pattern.compile("(?<=:\\d\\d|\\.\\d{1,9})[+-][\\d:]{2,8}$");

  @Override
  public Stored store(JsonValue value, TargetColumn column, Bytes out)
      throws BadValueException, BadRecordException {
    if (column.type().isNumber() && isBitString(value)) {
      return column.fromText("0b" + value.text(), out);
    }
    if (column.is("bytea") && isBitString(value)) {
      throw new BadValueException("is a bit string, not bytes; cast it in source.query");
    }
    if (mysql != null && column.is("bool")) {
      return column.fromText(MysqlValues.flag(value.text()), out);
    }
    if (mysql == SessionZone.SERVER && column.is("timestamp")) {
      // The column keeps the server's wall clock.
      return column.fromText(OFFSET.matcher(value.text()).replaceFirst(""), out);
    }
    return TEXT.store(value, column, out);
  }

  private boolean isBitString(JsonValue value) {
    for (int place : bitStrings) {
      if (names.get(place).equals(value.name)) {
        return true;
      }
    }
    return false;
  }
}
