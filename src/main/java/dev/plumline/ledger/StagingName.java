package dev.plumline.ledger;

import dev.plumline.db.Fingerprint;
import dev.plumline.db.Session;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The name of a staging table. Each run has a ring of them for each target that gets rows, and one
 * for rejects.
 *
 * @param job a fingerprint of the job's name
 * @param target a fingerprint of the target's name, or {@link #REJECTS}
 * @param shape empty for the shape that the run was planned with, else a fingerprint after an
 *     {@code _}
 */
public record StagingName(
    String job, boolean bounded, String run, String target, String shape, int turn) {
  static final String REJECTS = "rejects";
  private static final int RING = 4;
  private static final Pattern NAME =
      Pattern.compile("stage_(\\w{16})_([bc])(\\w{12})_([^_]+)(_\\w+|)_(\\d)");

  /** Where rows go once the writer has passed this checkpoint. A null feed stands for rejects. */
  public static StagingName of(Plan plan, Run run, @Nullable Feed feed, long checkpoint) {
    return new StagingName(
        fingerprint(plan.job().name()),
        plan.bounded(),
        run.id(),
        feed == null ? REJECTS : fingerprint(feed.name()),
        feed == null || feed.revision() == 0
            ? ""
            : "_"
                + fingerprint(feed.target().table().fingerprint() + feed.target().keyNames())
                    .substring(0, 7),
        (int) (checkpoint % RING));
  }

  /** The same for the reports on markers, in place of a name for rejects. */
  public StagingName forMarkers() {
    return new StagingName(job, bounded, run, "markers", shape, turn);
  }

  public StagingName asBounded() {
    return new StagingName(job, true, run, target, shape, turn);
  }

  /** The staging tables of all the job's runs. */
  public static List<StagingName> list(Session session, WorkSchema work) throws SQLException {
    List<StagingName> names = new ArrayList<>();
    for (String table : work.tablesNamed(session, "stage_" + fingerprint(work.job()))) {
      Matcher name = NAME.matcher(table);
      if (name.matches()) {
        boolean bounded = name.group(2).equals("b");
        int turn = Integer.parseInt(name.group(6));
        names.add(
            new StagingName(
                name.group(1), bounded, name.group(3), name.group(4), name.group(5), turn));
      }
    }
    return names;
  }

  public static String fingerprint(String name) {
    return HexFormat.of().toHexDigits(Fingerprint.of(name));
  }

  @Override
  public String toString() {
    return "stage_" + job + "_" + (bounded ? "b" : "c") + run + "_" + target + shape + "_" + turn;
  }
}
