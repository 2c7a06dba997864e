package dev.plumline.verify;

import dev.plumline.db.Session;
import dev.plumline.schema.Destination;
import dev.plumline.schema.Locator;
import dev.plumline.schema.Plan;
import dev.plumline.upstream.Upstream;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Where the tables of upstream would go, before any record of theirs has come. */
public final class UpstreamRoutes {
  private UpstreamRoutes() {}

  /** Of the entries that may run DDL. */
  public static List<Destination> of(Plan plan, Session session, Upstream upstream)
      throws SQLException {
    List<Destination> all = new ArrayList<>();
    for (Pairings.Pairing pairing : new Pairings(plan.with(List.of()), session, upstream).all()) {
      for (var entry : pairing.entries().entrySet()) {
        for (Pairings.Origin origin :
            entry.getKey().alters() ? entry.getValue() : List.<Pairings.Origin>of()) {
          new Locator(plan, session).find(entry.getKey(), origin.records()).ifPresent(all::add);
        }
      }
    }
    return all;
  }
}
