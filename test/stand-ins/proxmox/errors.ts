/** An error as Proxmox reports it: a status, a reason and, on a 400, a text for each bad parameter. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly errors?: Record<string, string>,
  ) {
    super(message);
  }
}

/** Proxmox's handlers `die` for nearly everything, a missing object included, and that is a 500. */
export function die(message: string): never {
  throw new ApiError(500, message);
}

export function badParameter(name: string, text: string): never {
  throw new ApiError(400, 'Parameter verification failed.', { [name]: text });
}

export function forbid(reason: string): never {
  throw new ApiError(403, `Permission check failed (${reason})`);
}

/** The reason, followed by what is wrong with each parameter. */
export function explain({ message, errors = {} }: ApiError) {
  return [message, ...Object.entries(errors).map(([name, text]) => `${name}: ${text}`)].join(' ');
}

export const UNKNOWN_PROPERTY = 'property is not defined in schema and the schema does not allow additional properties';
export const MISSING_PROPERTY = 'property is missing and it is not optional';
