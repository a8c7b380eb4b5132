import { Toast } from "@base-ui/react/toast";
import { X } from "lucide-react";

const manager = Toast.createToastManager();

export const toast = (title: string) => manager.add({ title });
/** Error toasts stay until they are dismissed, because the message says what to do. */
export const toastError = (error: Error) => manager.add({ title: error.message, type: "error", timeout: 0 });

export function Toasts() {
  return (
    <Toast.Provider toastManager={manager}>
      <Toast.Viewport className="toasts">
        <ToastList />
      </Toast.Viewport>
    </Toast.Provider>
  );
}

function ToastList() {
  return Toast.useToastManager().toasts.map((entry) => (
    <Toast.Root key={entry.id} toast={entry} className="toast">
      <Toast.Title render={<p />} />
      <Toast.Close className="button quiet icon" aria-label="Dismiss" aria-hidden={false}>
        <X />
      </Toast.Close>
    </Toast.Root>
  ));
}
