package dev.plumline.job;

import static java.util.Objects.requireNonNullElse;

import dev.plumline.config.Login;
import dev.plumline.config.SourceSpec.Decimals;
import dev.plumline.config.TableSpec;
import dev.plumline.format.avro.SchemaRegistry;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.value.ColumnType;
import java.util.ArrayList;
import java.util.List;

/** What a job may get wrong with no sign in any record, and so is told before it starts. */
final class Warnings {
  private static final int MOST_NAMED = 3;

  private Warnings() {}

  static List<String> of(Plan plan) {
    Login registry = plan.job().source().registry();
    return registry != null ? SchemaRegistry.check(registry).stream().toList() : ofScales(plan);
  }

  private static List<String> ofScales(Plan plan) {
    if (plan.job().source().debezium().decimals() != Decimals.BASE64) {
      return List.of();
    }
    List<String> scaled = new ArrayList<>();
    for (Feed feed : plan.feeds()) {
      for (Column column : feed.target().columns()) {
        if (lendsItsScale(requireNonNullElse(column.type().element(), column.type()))) {
          scaled.add(feed.id() + "." + column.name());
        }
      }
    }
    if (plan.job().upstream() != null) {
      plan.job().tables().stream()
          .filter(TableSpec::alters)
          .forEach(entry -> scaled.add("any that evolve makes in " + entry.name()));
    }
    if (scaled.isEmpty()) {
      return List.of();
    }
    String named = String.join(", ", scaled.subList(0, Math.min(scaled.size(), MOST_NAMED)));
    String more =
        scaled.size() > MOST_NAMED ? " and " + (scaled.size() - MOST_NAMED) + " more" : "";
    return List.of(
        """
        a base64 decimal without a schema has no scale, so it takes that of its column (%s%s). \
        If the source's scale differs, or is changed, every value is wrong by a power of ten and nothing shows it. \
        Have Debezium send schemas, or set its decimal.handling.mode=string and source.debezium.decimals: text"""
            .formatted(named, more));
  }

  private static boolean lendsItsScale(ColumnType type) {
    return type.name().equals("money") || (type.name().equals("numeric") && type.modifier() >= 0);
  }
}
