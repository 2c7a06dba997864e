package dev.plumline.evolve;

import dev.plumline.schema.types.DeclaredType;
import dev.plumline.schema.types.TargetTypes;
import java.util.List;
import java.util.Map;

/** Which type holds the values of two others. Types are as {@code format_type} writes them. */
final class Widening {
  static final String TEXT = "text";

  private static final String ARRAY = "[]";
  private static final String DOUBLE = "double precision";
  private static final Map<String, Integer> INTEGER_DIGITS =
      Map.of("smallint", 5, "integer", 10, "bigint", 19);

  private enum Family {
    EXACT,
    FLOAT,
    CHARACTERS,
    DAY,
    CLOCK,
    BITS,
    JSON,
    OTHER
  }

  private Widening() {}

  /** The type that a column must have to take another's values too: its own, if that does. */
  static String join(String have, String want) {
    if (have.equals(want) || have.equals(TEXT) || have.equals("character varying")) {
      return have;
    }
    if (have.endsWith(ARRAY) || want.endsWith(ARRAY)) {
      return have.endsWith(ARRAY) && want.endsWith(ARRAY)
          ? join(element(have), element(want)) + ARRAY
          : TEXT;
    }
    DeclaredType ours = DeclaredType.parse(have);
    DeclaredType theirs = DeclaredType.parse(want);
    if (family(ours) != family(theirs) || family(ours) == Family.OTHER) {
      return across(have, ours, theirs);
    }
    return switch (family(ours)) {
      case EXACT -> exact(have, ours, want, theirs);
      case FLOAT -> DOUBLE;
      case CHARACTERS -> longer(have, ours, want, theirs);
      case BITS -> bits(ours, theirs);
      case DAY, CLOCK -> finer(have, ours, want, theirs);
      case JSON, OTHER -> have;
    };
  }

  /**
   * Whether the second is more of the same: a larger size of the first's kind of type. Text of any
   * length is not, since a message may say no more than that of a string that has a limit.
   */
  static boolean isLarger(String have, String wider) {
    if (have.endsWith(ARRAY) && wider.endsWith(ARRAY)) {
      return isLarger(element(have), element(wider));
    }
    Family family = family(DeclaredType.parse(have));
    return !wider.equals(TEXT)
        && family != Family.OTHER
        && family == family(DeclaredType.parse(wider));
  }

  /** Whether Greenplum hashes a value of both types alike, so that no row changes its segment. */
  static boolean hashAlike(String have, String wider) {
    List<String> names = List.of(DeclaredType.parse(have).name(), DeclaredType.parse(wider).name());
    return names.get(0).equals(names.get(1))
        || INTEGER_DIGITS.keySet().containsAll(names)
        || List.of("character varying", TEXT).containsAll(names);
  }

  static boolean isFloat(String type) {
    return family(DeclaredType.parse(type)) == Family.FLOAT;
  }

  private static String element(String array) {
    return array.substring(0, array.length() - ARRAY.length());
  }

  private static Family family(DeclaredType type) {
    return switch (type.name()) {
      case "smallint", "integer", "bigint", "numeric" -> Family.EXACT;
      case "real", DOUBLE -> Family.FLOAT;
      case "character", "character varying", TEXT -> Family.CHARACTERS;
      case "date", "timestamp without time zone", "timestamp with time zone" -> Family.DAY;
      case "time without time zone", "time with time zone" -> Family.CLOCK;
      case "bit", "bit varying" -> Family.BITS;
      case "json", "jsonb" -> Family.JSON;
      default -> Family.OTHER;
    };
  }

  private static String across(String have, DeclaredType ours, DeclaredType theirs) {
    List<Family> families = List.of(family(ours), family(theirs));
    List<String> names = List.of(ours.name(), theirs.name());
    if (families.containsAll(List.of(Family.EXACT, Family.FLOAT))) {
      if (names.containsAll(List.of("real", "smallint"))) {
        return "real";
      }
      return names.contains("smallint") || names.contains("integer") ? DOUBLE : "numeric";
    }
    if (names.contains("time without time zone") && ours.name().equals("interval")) {
      return have;
    }
    if (names.containsAll(List.of("time without time zone", "interval"))) {
      return "interval";
    }
    return names.containsAll(List.of("inet", "cidr")) ? "inet" : TEXT;
  }

  private static String exact(String have, DeclaredType ours, String want, DeclaredType theirs) {
    if (have.equals("numeric") || want.equals("numeric")) {
      return "numeric";
    }
    boolean integer = INTEGER_DIGITS.containsKey(have);
    if (integer && INTEGER_DIGITS.containsKey(want)) {
      return whole(ours) < whole(theirs) ? want : have;
    }
    // An integer type holds only some of the numbers that have as many digits as its largest.
    int room = integer ? whole(ours) - 1 : whole(ours);
    if (whole(theirs) <= room && scale(theirs) <= scale(ours)) {
      return have;
    }
    int scale = Math.max(scale(ours), scale(theirs));
    return TargetTypes.numeric(Math.max(whole(ours), whole(theirs)) + scale, scale);
  }

  private static int whole(DeclaredType type) {
    return INTEGER_DIGITS.getOrDefault(type.name(), type.length() - scale(type));
  }

  private static int scale(DeclaredType type) {
    return type.scale() == DeclaredType.NONE ? 0 : type.scale();
  }

  private static String longer(String have, DeclaredType ours, String want, DeclaredType theirs) {
    if (theirs.length() < 0) {
      return TEXT;
    }
    if (theirs.length() <= ours.length()) {
      return have;
    }
    return ours.name().equals(theirs.name()) ? want : "character varying(" + theirs.length() + ")";
  }

  private static String bits(DeclaredType ours, DeclaredType theirs) {
    return ours.length() < 0 || theirs.length() < 0
        ? "bit varying"
        : "bit varying(" + Math.max(ours.length(), theirs.length()) + ")";
  }

  /** A column keeps its zone or its lack of one, since the job converts between the two. */
  private static String finer(String have, DeclaredType ours, String want, DeclaredType theirs) {
    if (want.equals("date")) {
      return have;
    }
    if (have.equals("date")) {
      return want;
    }
    if (ours.length() < 0
        || ours.length() >= (theirs.length() < 0 ? TargetTypes.FINEST_TIME : theirs.length())) {
      return have;
    }
    boolean zoned = have.endsWith(" with time zone");
    return family(ours) == Family.DAY
        ? TargetTypes.timestamp(theirs.length(), zoned)
        : TargetTypes.time(theirs.length(), zoned);
  }
}
