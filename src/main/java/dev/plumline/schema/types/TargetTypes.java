package dev.plumline.schema.types;

/**
 * Writes the types that have modifiers as {@code format_type} does. A modifier that is missing, or
 * that some target would refuse, gives the type that has no limit.
 */
public final class TargetTypes {
  private static final int LONGEST_TEXT = 10_485_760;
  public static final int LONGEST_BITS = 83_886_080;
  public static final int MOST_DIGITS = 1000;
  public static final int FINEST_TIME = 6;

  private TargetTypes() {}

  public static String numeric(int digits, int scale) {
    int precision = Math.max(digits, scale);
    return digits < 1 || scale < 0 || precision > MOST_DIGITS
        ? "numeric"
        : "numeric(" + precision + "," + scale + ")";
  }

  public static String bit(int length) {
    return length < 1 || length > LONGEST_BITS ? "bit varying" : "bit(" + length + ")";
  }

  static String varbit(int length) {
    return bit(length).replace("bit(", "bit varying(");
  }

  static String varchar(int length) {
    return length < 1 || length > LONGEST_TEXT ? "text" : "character varying(" + length + ")";
  }

  static String character(int length) {
    return varchar(length).replace(" varying", "");
  }

  public static String time(int digits, boolean zoned) {
    return clock("time", digits, zoned);
  }

  public static String timestamp(int digits, boolean zoned) {
    return clock("timestamp", digits, zoned);
  }

  private static String clock(String name, int digits, boolean zoned) {
    return name
        + (digits < 0 ? "" : "(" + Math.min(digits, FINEST_TIME) + ")")
        + (zoned ? " with time zone" : " without time zone");
  }
}
