package dev.plumline.change;

import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;

/**
 * Ends the job for a reason that a restart would not cure. The message is for the user. Exit status
 * 1.
 */
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
public sealed class JobFailure extends RuntimeException permits TooManyRejects {
  private static final long serialVersionUID = 1L;

  public JobFailure(String message) {
    super(message);
  }

  public JobFailure(String message, Throwable cause) {
    super(message, cause);
  }
}
