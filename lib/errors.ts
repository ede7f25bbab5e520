/** A mistake of the user's, or the failure of a tool. It is shown as a message, without a stack trace. */
export class SiteformError extends Error {
  constructor(
    message: string,
    /** 1 for a refusal or a failed tool, 2 for wrong usage. */
    readonly exitCode: 1 | 2 = 1,
  ) {
    super(message);
  }
}

/** The user has said no. */
export class Declined extends SiteformError {}
