package dev.plumline.value.time;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A time zone's offsets, in seconds east of Greenwich, and the names that zones go by. */
public final class Zone {
  /** PostgreSQL's default abbreviations that stand for one offset, after that offset. */
  private static final String ABBREVIATIONS =
      """
      -10:00 hst
      -09:00 akst
      -08:00 pst akdt
      -07:00 mst pdt
      -06:00 cst mdt
      -05:00 est cdt act cot pet
      -04:00 ast edt bot
      -03:30 nst nft
      -03:00 adt brt bra clst uyt wgt
      -02:30 ndt
      -02:00 brst fnt wgst
      +00:00 z zulu ut utc uct gmt wet
      +01:00 cet met mez bst wat wetdst
      +02:00 eet cest mest mesz cetdst metdst ist sast
      +03:00 eest eat idt eetdst
      +03:30 irt
      +04:00 msd mut ret sct
      +04:30 aft
      +05:00 pkt uzt mvt
      +05:45 npt
      +06:00 bdt btt
      +06:30 mmt
      +07:00 ict cxt
      +08:00 hkt awst myt pht cct bnt
      +09:00 jst kst
      +09:30 acst cast
      +10:00 aest chut pgt
      +10:30 acdt
      +11:00 aedt vut
      +12:00 nzst nzt fjt
      +13:00 nzdt
      """;

  private static final Map<String, String> IDS = ids();

  private final ZoneRules rules;
  private final boolean fixed;

  // No clock change is near the epoch seconds from quietFrom to quietTo, which have quietOffset.
  private long quietFrom;
  private long quietTo;
  private int quietOffset;

  Zone(ZoneId id) {
    rules = id.getRules();
    fixed = rules.isFixedOffset();
  }

  private static Map<String, String> ids() {
    Map<String, String> ids = new HashMap<>();
    ZoneId.getAvailableZoneIds().forEach(id -> ids.put(id.toLowerCase(Locale.ROOT), id));
    for (String line : ABBREVIATIONS.lines().toList()) {
      Stream.of(line.substring(7).split(" ")).forEach(name -> ids.put(name, line.substring(0, 6)));
    }
    // These two have changed their offsets.
    ids.put("msk", "Europe/Moscow");
    ids.put("sgt", "Asia/Singapore");
    return ids;
  }

  /** The zone of a lower-case name or abbreviation. */
  public static @Nullable Zone named(String name) {
    String id = IDS.get(name);
    return id == null ? null : new Zone(ZoneId.of(id));
  }

  boolean isFixed() {
    return fixed;
  }

  public int offsetOfInstant(long epochSecond) {
    return isQuiet(epochSecond)
        ? quietOffset
        : rules.getOffset(Instant.ofEpochSecond(epochSecond)).getTotalSeconds();
  }

  /**
   * As in PostgreSQL, a time that a clock change skips has the offset from before the change, and
   * one that it repeats has the offset from after.
   */
  int offsetOfWallClock(long epochSecond) {
    if (isQuiet(epochSecond)) {
      return quietOffset;
    }
    LocalDateTime time = LocalDateTime.ofEpochSecond(epochSecond, 0, ZoneOffset.UTC);
    ZoneOffsetTransition change = rules.getTransition(time);
    return (change != null && change.isOverlap() ? change.getOffsetAfter() : rules.getOffset(time))
        .getTotalSeconds();
  }

  private boolean isQuiet(long epochSecond) {
    if (epochSecond < quietFrom || epochSecond >= quietTo) {
      Instant instant = Instant.ofEpochSecond(epochSecond);
      ZoneOffsetTransition last = rules.previousTransition(instant.plusSeconds(1));
      ZoneOffsetTransition next = rules.nextTransition(instant);
      quietFrom = last == null ? Long.MIN_VALUE : last.toEpochSecond() + 86_400;
      quietTo = next == null ? Long.MAX_VALUE : next.toEpochSecond() - 86_400;
      quietOffset = rules.getOffset(instant).getTotalSeconds();
    }
    return epochSecond >= quietFrom && epochSecond < quietTo;
  }
}
