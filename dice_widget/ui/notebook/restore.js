// A reloaded page has forgotten which output a display id stands for, and drops the kernel's
// updates. In JupyterLab and Notebook, this puts them into the document itself.
async function initialize({ model }) {
  const manager = model.widget_manager;
  const channel = await manager.get_model(model.get("channel"));
  channel.on("msg:custom", ({ key, data }) => {
    for (const cell of manager.context?.model?.cells ?? []) {
      for (let index = 0; index < (cell.outputs?.length ?? 0); index++) {
        const output = cell.outputs.get(index).toJSON();
        if (output.metadata?.dice_widget === key && output.data["text/html"] !== data["text/html"]) {
          cell.outputs.set(index, { ...output, data });
        }
      }
    }
  });
}

export default { initialize };
