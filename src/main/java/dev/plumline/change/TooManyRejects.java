package dev.plumline.change;

/** A commit was not made because of its rejects. Its records deserve to be read again. */
public final class TooManyRejects extends JobFailure {
  private static final long serialVersionUID = 1L;

  public TooManyRejects(String message) {
    super(message);
  }
}
