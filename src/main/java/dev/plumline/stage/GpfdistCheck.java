package dev.plumline.stage;

import dev.plumline.config.GpfdistSpec;
import dev.plumline.config.SetupException;
import dev.plumline.config.TargetSpec;
import dev.plumline.db.Fault;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Optional;

/** What can be known before a start about staging through the segments. */
public final class GpfdistCheck {
  private GpfdistCheck() {}

  /** Refuses a server or a role that cannot do it. */
  public static void allowed(Session session, TargetSpec target) throws SQLException {
    if (target.gpfdist() == null) {
      return;
    }
    Server server = Server.of(session);
    if (!server.greenplum()) {
      throw new SetupException(
          "target.gpfdist is for Greenplum, and the target is %s; remove it"
              .formatted(server.title()));
    }
    Optional<String> grant =
        session.first(
            """
            SELECT format('ALTER ROLE %I CREATEEXTTABLE (type = ''readable'', protocol = ''gpfdist'')', rolname)
            FROM pg_roles WHERE rolname = current_user AND NOT rolsuper AND NOT rolcreaterextgpfd
            UNION ALL
            SELECT format('GRANT TEMPORARY ON DATABASE %I TO %I', current_database(), current_user)
            WHERE NOT has_database_privilege(current_database(), 'TEMPORARY')""",
            row -> row.getString(1));
    if (grant.isPresent()) {
      throw new SetupException(
          "target.gpfdist needs a temporary external table, which this role may not make; have a superuser run "
              + grant.get());
    }
  }

  /**
   * Has the segments fetch a row from this process, and refuses the job if they cannot. If it
   * cannot listen, it gives the reason: the job may be meant for another machine.
   */
  public static Optional<String> probe(TargetSpec target) {
    GpfdistSpec spec = target.gpfdist();
    if (spec == null) {
      return Optional.empty();
    }
    try (Session session = Session.openOrExplain(target)) {
      allowed(session, target);
      try (Gpfdist gpfdist = new Gpfdist(spec)) {
        probe(session, gpfdist);
      }
      return Optional.empty();
    } catch (IOException e) {
      return Optional.ofNullable(e.getMessage());
    } catch (SQLException e) {
      throw new SetupException(Fault.describe(e), e);
    }
  }

  private static void probe(Session session, Gpfdist gpfdist) throws SQLException {
    // A firewall may drop the segments' packets without an answer.
    session.execute("SET statement_timeout = '20s'");
    try {
      gpfdist.probe(session);
    } catch (SQLException e) {
      throw new SetupException(
          """
          target.gpfdist does not work at %s. %s
          Every segment host must reach that address: check target.gpfdist.bind, host and ports, and any firewall."""
              .formatted(gpfdist.address(), Fault.describe(e)),
          e);
    }
  }
}
