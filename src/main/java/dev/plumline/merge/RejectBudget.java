package dev.plumline.merge;

import dev.plumline.change.TooManyRejects;
import dev.plumline.config.JobSpec;
import java.time.Duration;

/**
 * Says when one commit has too many rejects: more than {@code errors} allows, or a thousand in a
 * job that has never loaded a row.
 */
public final class RejectBudget {
  /** How many rejects a job may have before its first row. */
  public static final long FIRST_PATIENCE = 1000;

  /** The patience of a job that has loaded a row. */
  public static final long ENDLESS = Long.MAX_VALUE;

  private final String setting;
  private final long allowed;
  private long spent;
  private long patience;

  public RejectBudget(JobSpec.ErrorLimit limit, long records, long patience) {
    long byCount = limit.count() == null ? Long.MAX_VALUE : limit.count();
    long byFraction =
        limit.fraction() == null ? Long.MAX_VALUE : (long) (limit.fraction() * records);
    setting =
        byCount <= byFraction
            ? "errors.limit (errorLimit.record in a DataX job)"
            : "errors.fraction (errorLimit.percentage in a DataX job)";
    allowed = Math.min(byCount, byFraction);
    this.patience = patience;
  }

  RejectBudget(RejectBudget other) {
    setting = other.setting;
    allowed = other.allowed;
    spent = other.spent;
    patience = other.patience;
  }

  public static RejectBudget unlimited() {
    return new RejectBudget(new JobSpec.ErrorLimit(null, null, Duration.ZERO), 0, ENDLESS);
  }

  public boolean covers(long rejects) {
    return rejects <= allowed - spent;
  }

  public void spend(long rejects, String example) {
    if (!covers(rejects)) {
      throw new TooManyRejects(
          "More records were rejected than the %d that %s allows, so nothing of this commit was loaded. One of them: %s"
              .formatted(allowed, setting, example));
    }
    spent += rejects;
  }

  void spendOnRefusals(long rows, String reason) {
    // Whichever runs out first is the one to name.
    spend(Math.min(rows, Math.max(1, patience)), reason);
    patience -= rows;
    if (patience <= 0) {
      throw new TooManyRejects(
          "The job rejected 1,000 records before it loaded one, so it stops. The last, for "
              + reason);
    }
  }

  /** Whether the job would go on after this many more refusals. */
  boolean hopeful(long refusals) {
    return refusals < patience;
  }

  void loaded() {
    patience = ENDLESS;
  }
}
