package dev.plumline.schema;

import dev.plumline.config.TableSpec;
import dev.plumline.db.Session;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Looks in the target for the table that an entry's name stands for. */
public record Locator(Plan plan, Session session) {

  /**
   * Empty if the name would be in the work schema or in one of the database's own, or is no table
   * that a wildcard holds.
   */
  public Optional<Destination> find(TableSpec entry, SourceTable source) throws SQLException {
    Catalog catalog = new Catalog(session, plan.server());
    TableName wanted = plan.spelling(entry, source);
    if (!entry.template()) {
      Optional<TableName> there = catalog.name(entry.name());
      return Optional.of(new Destination(entry, source, there.orElse(wanted), there.isPresent()));
    }
    NameTemplate written = NameTemplate.of(entry.name());
    List<String> schemas =
        TableSpec.PLACEHOLDER.matcher(written.schema()).find()
            ? Identifiers.of(wanted.schema())
            : List.of(wanted.schema());
    List<String> names = Identifiers.of(wanted.name());
    List<TableName> candidates =
        schemas.stream()
            .flatMap(schema -> names.stream().map(name -> new TableName(schema, name)))
            .toList();
    Map<TableName, TableName> taken = new HashMap<>();
    List<TableName> existing =
        catalog.namesLike(candidates).stream()
            .filter(name -> schemas.size() > 1 || name.schema().equals(wanted.schema()))
            .toList();
    if (entry.creates() && !existing.isEmpty()) {
      for (FoundTables.Found found : new FoundTables(plan).among(session, existing)) {
        taken.put(found.table(), plan.spelling(entry, found.source()));
      }
      taken.values().removeIf(wanted::equals);
    }
    List<TableName> free = existing.stream().filter(name -> !taken.containsKey(name)).toList();
    TableName chosen =
        Optional.of(wanted)
            .filter(free::contains)
            .or(() -> candidates.stream().filter(free::contains).findFirst())
            .or(() -> free.stream().findFirst())
            .or(() -> candidates.stream().filter(name -> !taken.containsKey(name)).findFirst())
            .orElse(candidates.get(candidates.size() - 1));
    boolean exists = existing.contains(chosen);
    if (exists && entry.wildcard() && entry.evolve().isEmpty() && !catalog.isWholeTable(chosen)) {
      return Optional.empty();
    }
    return Optional.of(new Destination(entry, source, chosen, exists))
        .filter(destination -> !chosen.isReserved(plan.job()));
  }
}
