// Buttons that submit no form.
import type { ButtonHTMLAttributes } from "preact";

type Props = Omit<ButtonHTMLAttributes<HTMLButtonElement>, "type" | "class">;

export const Button = (props: Props) => <button type="button" class="button" {...props} />;

/** One that looks like a link. */
export const LinkButton = (props: Props) => <button type="button" class="link" {...props} />;
